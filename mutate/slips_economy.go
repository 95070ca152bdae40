package main

var economySlips = []slip{
	{
		name: "handled mail stays queued", file: "wire/state.go",
		at: "«r.Mail = r.Mail.Without(s.Handled)»",
	},
	{
		name: "a full queue takes more", file: "wire/mail.go",
		at: "if «count >= MaxLetters» ||", condition: never,
	},
	{
		name: "a send with a lost answer is repeated", file: "internal/commit/commit.go",
		at: "case «verdict == landed»:", condition: never,
	},
	{
		name: "a declined write may still land", file: "internal/commit/commit.go",
		at: "if «c.doubt == nil» ||", condition: always,
	},
	{
		name: "a mailed receipt is granted again", file: "internal/typed/letters.go",
		at: "mutation.IDs); «use != once.Unused» {", condition: never,
	},
	{
		name: "a purchase does not search the archive", file: "actors/durable.go",
		at: "p.trade != nil || «search != nil» {", condition: never,
	},
	{
		name: "a repeated purchase does not wait for its write", file: "actors/durable.go",
		at: "if «!unsaved» {", condition: always,
	},
	{
		name: "a sender does not search the archive", file: "internal/once/once.go",
		at: "|| «ids.Archived == 0» {", condition: always,
	},
	{
		name: "an edit overlooks an id in the mail before it", file: "internal/typed/mutation.go",
		at: "|| «slices.ContainsFunc(m.IDs, state.Receipts.Has)» {", condition: never,
	},
	{
		name: "a trade writes no journal", file: "actors/write.go",
		at: "«r.Meta.Own.Journal = &w.side.journal»",
	},
	{
		name: "a takeover leaves an open trade to commit", file: "internal/trade/journal.go",
		at: "if «record.State == wire.TradeOpen» {", condition: never,
	},
	{
		name: "an aborted trade is not undone", file: "wire/trade.go",
		at: "case «journal.Undo != nil»:", condition: never,
	},
	{
		name: "a trade's record goes before its journals", file: "internal/trade/journal.go",
		at: "|| «journalsGone» {", condition: always,
	},
	{
		name: "a journal is undone after ProfileStore played on", file: "wire/trade.go",
		at: "&& «written != r.Meta.Count»", condition: never,
	},
	{
		name: "a profile in a trade is snapshotted", file: "actors/beat.go",
		at: "if «p.trade != nil» ||", condition: never,
	},
	{
		name: "a profile in a trade can be updated", file: "actors/handle.go",
		at: "err != nil || «h.p.trade == nil» {", condition: always,
	},
	{
		name: "a trade is repeated", file: "internal/transact/ids.go",
		at: "func (a *attempt) checkIDs() error {\n\tif «len(a.IDs) == 0» {", condition: always,
	},
	{
		name: "a rescue leaves the score behind", file: "internal/offline/rescue.go",
		at: "«op.OnRescue.Call(op.Context(), key)»",
	},
	{
		name: "traded profiles share memory", file: "internal/shape/fork.go",
		at: "«f.moves.cover(f.final.blocks)»",
	},
	{
		name: "a transfer does not wait to be listed", file: "actors/durable.go",
		at: "if «mutation.Outbox != nil» {\n\t\tif err := mail.AwaitListing", condition: never,
	},
	{
		name: "a returned parcel is delivered late", file: "internal/mail/deliver.go",
		at: "if «refused» || err != nil {", condition: never,
	},
	{
		name: "a release strands outgoing mail", file: "actors/states.go",
		at: "if «len(record.Meta.Own.Outbox) > 0» {", condition: never,
	},
	{
		name: "a shared update takes a player's profile", file: "internal/typed/documents.go",
		at: "else if «!r.Document()» {", condition: never,
	},
	{
		name: "the score at release is not waited for", file: "actors/durable.go",
		at: "«p.scores.Await(ctx)»",
	},
}
