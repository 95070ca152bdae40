package main

var editSlips = []slip{
	{
		name: "edits: a write leaves them out", file: "actors/write.go",
		at: "«write.Edits = edits»",
	},
	{
		name: "edits: they are sent against other data", file: "actors/write.go",
		at: "«w.sendWhole = true»",
	},
	{
		name: "edits: a renewal keeps other data", file: "actors/write.go",
		at: "«found.Data, own.DataStamp, own.Snap = w.record.Data, known.DataStamp, known.Snap»",
	},
	{
		name: "edits: a reread takes in other data", file: "actors/save.go",
		at: ", «found.DataName() != p.writer.record.DataName()»:", condition: never,
	},
	{
		name: "edits: a write does not stamp its data", file: "actors/write.go",
		at: "«r.Meta.Own.DataStamp = w.stamp»",
	},
	{
		name: "edits: a write does not validate them", file: "actors/write.go",
		at: "c.Valid(w.value.Data); «err != nil» {", condition: never,
	},
	{
		name: "edits: they never give way to a whole value", file: "internal/codec/image.go",
		at: "|| «len(edits) > room» ||", condition: never,
	},
	{
		name: "edits: they pass the size limit", file: "internal/codec/image.go",
		at: "|| «!c.surelyFits(from, edits, limit)» {\n\t\treturn nil\n", condition: never,
	},
	{
		name: "edits: data is never compressed", file: "internal/codec/image.go",
		at: "; «compress != text.packed()» {", condition: never,
	},
	{
		name: "edits: tracking forgets the earlier ones", file: "internal/codec/track.go",
		at: "«i.lead = lead»",
	},
	{
		name: "edits: a beat tracks the data of a write in flight", file: "actors/capture.go",
		at: "&& «!p.writer.usesImage()» {", condition: always,
	},
	{
		name: "edits: those of receipts and letters are left out of a read", file: "wire/edit.go",
		at: "«*list = append((*list)[c.Drop:], c.Add...)»",
	},
	{
		name: "edits: data is taken for the mark of its absence", file: "internal/commit/write.go",
		at: "(«base.LacksData()» ||", condition: never,
	},
	{
		name: "edits: snapshots grow without a write", file: "actors/snapshots.go",
		at: "return «s.repeated > writeBytes»", condition: never,
	},
}

var transactionSlips = []slip{
	{
		name: "transaction: it writes a key that its session has lost", file: "internal/transact/commit.go",
		at: "if «p.side != nil» && !found.Key(i).HeldBy(", condition: "i == 0 && p.side != nil",
	},
	{
		name: "transaction: one that did not land is acknowledged", file: "internal/transact/commit.go",
		at: "if «!result.Landed» {", condition: never,
	},
	{
		name: "transaction: an unknown outcome is taken for a failure", file: "internal/transact/commit.go",
		at: "case «result.InDoubt()» && len(a.sides) > 0:", condition: never,
	},
	{
		name: "transaction: only the first key's mark is looked for", file: "internal/commit/outcome.go",
		at: "«verdict != landed» && i < len(d.otherMarks)", condition: never,
	},
	{
		name: "transaction: only the first key's read is confirmed", file: "internal/commit/commit.go",
		at: "«err = CheckDurable(c.op, other.Key, c.Others[i].Version)»",
	},
	{
		name: "transaction: its id is not stored", file: "actors/tradewrite.go",
		at:         "«w.image, w.data, w.state, w.needed = s.image, s.data, s.effects.AddTo(w.state), true»",
		statements: "w.image, w.data, w.needed = s.image, s.data, true",
	},
	{
		name: "transaction: a session takes an aborted one for stored", file: "actors/tradewrite.go",
		at:         "«w.image, w.needed, w.alsoRereads = nil, false, true»",
		statements: "w.needed, w.alsoRereads = false, true",
	},
	{
		name: "transaction: its edits are not validated", file: "actors/trade.go",
		at: "«return cmp.Or(err, store.Codec.Valid(s.staged.Data))»\n\t\t}", statements: "return err",
	},
	{
		name: "transaction: its edits are against data that a write is replacing", file: "actors/trade.go",
		at: "|| «p.writer.inFlight != nil» ||", condition: never,
	},
}
