// Package actors holds the profile actor, of which there is one for each session.
//
// The actor guarantees that every copy of a profile's data is of one instant, that a session has at
// most one read or write of its key in flight, and that it acknowledges only what has landed. It
// relies on package commit to keep any other session from writing the key. CONTRIBUTING.md lists its
// invariants in full.
//
// The actor never blocks. Whatever waits for a service runs on a task of its own, and its result
// comes back as a message. After each message the actor starts whatever has become due; see advance.
//
//	the actor        profile.go, messages.go, states.go
//	the game's side  store.go, load.go, handle.go, durable.go, hooks.go
//	a transaction    party.go names a profile in one, trade.go freezes it, loan.go lends it to another server
//	the live data    live.go, change.go, capture.go
//	to the record    plan.go chooses a write, save.go starts and ends it, write.go runs it;
//	                 tradewrite.go leaves one to a trade
//	to a beat        beat.go starts and ends a snapshot, draft.go makes it
//	an engine        engine.go is the game's side, visit.go runs on its thread, attachment.go has its state
//	mail and more    mail.go, handover.go, pin.go, idle.go, followup.go, stuck.go
//
// Most of the actor's state is in its parts: liveData, writer, snapshots, schedule, inbox, handover,
// followUp, hookState, attachment, pins and idleness. Only a part's own methods change its fields, and
// a part never calls the profile or another part. The profile's methods sequence them.
//
// This package is not promised API.
package actors
