package main

var documentSlips = []slip{
	{
		name: "a group decides again while its write may land", file: "internal/typed/group.go",
		at: "case «len(g.members) > 1»:", condition: never,
	},
	{
		name: "a group refuses on a read from before the call", file: "internal/typed/group.go",
		at: "case «justFilled»:", condition: never,
	},
	{
		name: "a group stores the update of a caller that has left", file: "internal/typed/group.go",
		at: "if «slices.ContainsFunc(next.applied, g.lacks)» {", condition: never,
	},
	{
		name: "a group repeats an update whose mark is gone", file: "internal/typed/group.go",
		at: "case «missed» ||", condition: always,
	},
	{
		name: "a group takes a conflict for a lost answer", file: "internal/typed/group.go",
		at: "|| «g.op.Failures() == g.failuresBefore»", condition: never,
	},
	{
		name: "a group forgets that an id's outcome is unproven", file: "internal/typed/group.go",
		at: "«u.unproven = true»",
	},
	{
		name: "a group's doubt reaches a caller that it refused", file: "internal/typed/group.go",
		at: "|| «u.sent» &&", condition: always,
	},
	{
		name: "a group waits for a stuck callback", file: "internal/typed/group.go",
		at: "if «len(g.members) == 1» {", condition: always,
	},
	{
		name: "a group stops when one caller leaves", file: "internal/typed/group.go",
		at: "if «g.left == len(g.members)» &&", condition: always,
	},
	{
		name: "a group leaves listing its key to its callers", file: "internal/typed/group.go",
		at: "if «justFilled» &&", condition: never,
	},
	{
		name: "a caller that leaves during the write is told no", file: "internal/typed/queue.go",
		at: "if «u.sent» ||", condition: never,
	},
	{
		name: "a document's queue has no bound", file: "internal/typed/queue.go",
		at: "if «len(q.waiting) >= maxWaiting» {", condition: never,
	},
	{
		name: "a group keeps what a failed update changed", file: "internal/typed/decision.go",
		at: "if «err == nil» {\n\t\t\t\t*doc", condition: always,
	},
	{
		name: "one update's size fails its whole group", file: "internal/typed/decision.go",
		at: "&& «!g.encodeEach» {", condition: never,
	},
}
