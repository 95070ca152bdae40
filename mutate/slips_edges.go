package main

// edgeSlips are about stuck callbacks, ids across calls, schema versions, and the kinds of store.
var edgeSlips = []slip{
	{
		name: "a sweep gets no help", file: "supervisor/sweep.go",
		at: "if «waiting || s.rt.Elapsed()-s.lastHelped > s.patience» {", condition: never,
	},
	{
		name: "a stuck session keeps its key", file: "actors/stuck.go",
		at: "case «p.stall.asked.Load()» ||", condition: never,
	},
	{
		name: "a stuck session is given up unasked", file: "actors/stuck.go",
		at: "|| «p.stall.loads.Load() > 0»:", condition: always,
	},
	{
		name: "calls wait for a stuck callback", file: "actors/stuck.go",
		at: "if «inTurn >= stuckAfter» {", condition: never,
	},
	{
		name: "a letter keeps its id to itself", file: "wire/mail.go",
		at: "if «!l.Label.Once» {", condition: always,
	},
	{
		name: "a call overlooks an older letter's id", file: "internal/once/lookup.go",
		at: "!listed && «lists.sentAsLetter(id)» {", condition: never,
	},
	{
		name: "a trade is repeated among others", file: "internal/transact/ids.go",
		at: "if «err != nil || used == nil || len(a.parts) == 1» {", condition: always,
	},
	{
		name: "an offline edit overtakes the mail", file: "internal/typed/decoded.go",
		at: "if «len(letters) == 0» {", condition: always,
	},
	{
		name: "an online edit overtakes the mail", file: "actors/mail.go",
		at: "if «p.inbox.isPast(last)» {", condition: always,
	},
	{
		name: "a failed letter spoils its batch", file: "internal/typed/letters.go",
		at: "case «!b.store.Codec.Same(*b.first, live.Value)»:", condition: never,
	},
	{
		name: "newer mail is handled", file: "internal/typed/letters.go",
		at: "&& «*version > s.SchemaVersion()»:", condition: never,
	},
	{
		name: "a patch applies at any schema version", file: "wire/mail.go",
		at: "|| «*written == data» {", condition: always,
	},
	{
		name: "a failed first load creates the player", file: "internal/lease/giveback.go",
		at: "«write.Record = r.Uncreated()»",
	},
	{
		name: "a patch stores other values than it wrote", file: "internal/codec/patched.go",
		at: "|| «shape.Altered(written, stored, stored) == nil» {", condition: always,
	},
	{
		name: "an offline edit ignores the recorded type", file: "admin/checker.go",
		at: "if «!recorded» {", condition: always,
	},
	{
		name: "a stalled trade keeps its players frozen", file: "internal/transact/stall.go",
		at: "«p.side.Unfreeze()»",
	},
	{
		name: "an edit overtakes a purchase that it cannot handle", file: "internal/typed/letters.go",
		at: "if «waits» &&", condition: never,
	},
	{
		name: "a volatile Redis is trusted", file: "actors/schedule.go",
		at: "if «c.Supervisor.BeatsVolatile()» {", condition: never,
	},
	{
		name: "a transfer is listed only in Redis", file: "supervisor/listings.go",
		at: "if «s.client.Backend.Traits.Keepalives» {", condition: never,
	},
	{
		name: "a store changes its kind", file: "internal/catalog/catalog.go",
		at: "&& «held != kind»:", condition: never,
	},
	{
		name: "a transfer goes to any store", file: "internal/mail/outbox.go",
		at: "if «len(o.unknown) > 0» {", condition: never,
	},
	{
		name: "mail after a rollback is dropped", file: "wire/replay.go",
		at: "&& «!seen[letter.print()]» {", condition: never,
	},
	{
		name: "handled mail returns after a rollback", file: "actors/writer.go",
		at: "«w.removedMail = append(w.removedMail, w.record.Mail.RemovedIn(record.Mail)...)»",
	},
}
