package main

// engineSlips are about attached engines, pins and idle release.
var engineSlips = []slip{
	{
		name: "an engine's session ends without a last pull", file: "actors/states.go",
		at: "if «p.mustPullLast()» {", condition: never,
	},
	{
		name: "a call changes data that lacks an engine's play", file: "actors/engine.go",
		at: "if «h.p.mustPull()» {", condition: never,
	},
	{
		name: "mail changes data that lacks an engine's play", file: "actors/mail.go",
		at: "p.hasLetterToTake() && «!p.mustPull()»", condition: always,
	},
	{
		name: "a change is not pushed to an engine", file: "actors/change.go",
		at: "«p.engine.noteChanged()»",
	},
	{
		name: "a trade does not hold an engine's player", file: "actors/attachment.go",
		at: "«a.Hold(held)»",
	},
	{
		name: "an engine's pull undoes a Mutate", file: "actors/live.go",
		at: "if «l.stagedAt == l.changes» {", condition: always,
	},
	{
		name: "an engine's pull for a beat is dropped", file: "actors/profile.go",
		at: "«m.apply()»",
	},
	{
		name: "a held engine's session ends without a last pull", file: "actors/engine.go",
		at: "&& («p.trade != nil || p.engine.held»)", condition: never,
	},
	{
		name: "a Stop that an engine drops is not given again", file: "actors/attachment.go",
		at: "if «pause < 10*time.Minute» {", condition: never,
	},
	{
		name: "an engine is not stopped", file: "actors/visit.go",
		at: "if «!a.noteStopped()» {", condition: always,
	},
	{
		name: "a call that was given up is made when its engine answers", file: "actors/attachment.go",
		at: "if «call.take()» {", condition: always,
	},
	{
		name: "a call on an engine's thread waits for that thread", file: "internal/visit/lend.go",
		at: "if «waiter == nil» {", condition: always,
	},
	{
		name: "a silent engine keeps its session", file: "actors/engine.go",
		at: "«p.mailbox.Post(engineSilent{})»",
	},
	{
		name: "OnSaving overwrites a purchase", file: "actors/hooks.go",
		at: "if «p.hooks.protected == nil» {", condition: always,
	},
	{
		name: "a pinned profile is handed over", file: "actors/handover.go",
		at: "n.RespectsPins() && «p.pinned()»:", condition: never,
	},
	{
		name: "an idle release takes a profile from its engine", file: "actors/idle.go",
		at: "|| «p.engine != nil» ||", condition: never,
	},
	{
		name: "a pinned profile stops an operator", file: "internal/lease/handover.go",
		at: "&& «!c.evicts» &&", condition: always,
	},
	{
		name: "an idle release takes a profile that is in use", file: "actors/idle.go",
		at: "«i.state.CompareAndSwap(unused, used)»",
	},
}
