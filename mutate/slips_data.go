package main

var dataSlips = []slip{
	{
		name: "newer data is loaded", file: "internal/codec/codec.go",
		at: "if «version > int64(len(c.Steps))» {", condition: never,
	},
	{
		name: "oversize data is written", file: "internal/codec/codec.go",
		at: "«size > limit» ||", condition: never,
	},
	{
		name: "data at the threshold is compressed", file: "internal/codec/codec.go",
		at: "«len(plain) > c.CompressAbove» ||", condition: "len(plain) >= c.CompressAbove",
	},
	{
		name: "an oversize snapshot is offered", file: "internal/codec/image.go",
		at: "return «grown <= limit»", condition: always,
	},
	{
		name: "a snapshot ignores WriteVersion", file: "internal/codec/image.go",
		at: "if «c.writesOlder()» {\n\t\treturn c.olderEdits", condition: never,
	},
	{
		name: "a snapshot is not validated", file: "internal/codec/image.go",
		at:         "«return Edits[T]{JSON: edits, Good: good}, c.Valid(next.Data)»",
		statements: "return Edits[T]{JSON: edits, Good: good}, nil",
	},
	{
		name: "a durable call is not validated", file: "internal/codec/image.go",
		at: "c.Valid(after.Data); «err != nil» {", condition: never,
	},
	{
		name: "a down that does not undo its up is accepted", file: "internal/codec/downgrade.go",
		at: "if «loss != nil» {", condition: never,
	},
	{
		name: "an edit stores what a down damages", file: "internal/codec/codec.go",
		at: "&& «image.loss != nil» {", condition: never,
	},
	{
		name: "an older snapshot skips the way back", file: "internal/codec/mirror.go",
		at: "ok && «equalTrees(m.newest, back, true, p)»", condition: always,
	},
	{
		name: "mail of another shape hides in a catch-all", file: "internal/shape/decode_object.go",
		at: "«d.refuseRenamed(n, r.present, r.unknown)»",
	},
	{
		name: "a copy shares its memory", file: "internal/shape/copy.go",
		at: "case «n.shallow && n.layout != array»:", condition: always,
	},
	{
		name: "private state is copied by assignment", file: "internal/shape/layout.go",
		at: "case «in != private && isOpaque(t)» &&", condition: never,
	},
	{
		name: "a cycle in a message is not noticed", file: "internal/shape/proto_copy.go",
		at: "return «!p.recursive» ||", condition: always,
	},
	{
		name: "a copy lacks a field that was not decoded yet", file: "internal/shape/proto_struct.go",
		at: "if «!n.isLazy» {", condition: always,
	},
	{
		name: "a client's unknown fields are trusted", file: "internal/shape/proto_unknown.go",
		at: "|| «!hmac.Equal(signed[:signatureBytes], p.sign(signed[signatureBytes:]))»", condition: never,
	},
	{
		name: "a bad container's contents are not compared", file: "internal/shape/bad.go",
		at: "&& «d.losses[i].contents.matches(before.losses[origin.Hole].contents)»:", condition: always,
	},
	{
		name: "an optional field is written through its pointer", file: "internal/shape/proto_copy.go",
		at: "«m.Clear(f.fd)»\n\t}\n\tm.Set",
	},
	{
		name: "a bad value is reset", file: "internal/codec/value.go",
		at: "if «draft.Lossy()» {", condition: never,
	},
	{
		name: "a bad value takes its index's last value", file: "internal/repair/repair.go",
		at: "hole := m.holes.at(item); «hole >= 0 && m.holes[hole].Fixed» {", condition: always,
	},
	{
		name: "a durable call brings in a bad value", file: "internal/codec/codec.go",
		at: "if err != nil || «!image.Lossy» {", condition: always,
	},
	{
		name: "a marshaler stores what cannot be loaded", file: "internal/shape/marshalers.go",
		at: "if «n.trusted» || at.untyped", condition: always,
	},
	{
		name: "edits are made against a bad value", file: "internal/codec/image.go",
		at: "|| «from.Lossy» ||", condition: never,
	},
	{
		name: "unknown fields stay behind", file: "internal/codec/live.go",
		at: "if «!movable» {", condition: always,
	},
	{
		name: "a patch shows through an alias", file: "internal/codec/patched.go",
		at: "«err != nil || edits != nil» {", condition: never,
	},
	{
		name: "a misspelt source is passed over", file: "internal/codec/renames.go",
		at: "if «len(missed) == 0» {", condition: always,
	},
	{
		name: "a misspelt target is kept aside", file: "internal/codec/renames.go",
		at: "if «len(l.moved) == 0» {", condition: always,
	},
	{
		name: "Convert takes migrated data for version 0", file: "importers/importers.go",
		at: "case «old.version != 0»:", condition: never,
	},
}
