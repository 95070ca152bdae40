// Package actors holds the profile actor and its mailbox, and the typed stores
// of profiles, documents and scores.
//
// The actor guarantees that every copy of a profile's data is of one instant,
// and that a session has at most one write in flight. It relies on the back end's
// compare-and-swap to keep any other session from writing the key.
//
// An actor never blocks. Whatever waits for a service runs in a task of its own,
// as an ops.Op, and its result comes back to the actor as a message.
//
//	the actor         profile, states, mailbox, protoactor, schedule, notices
//	a change          handle, change, mutation, trade, inbox
//	to a beat         snapshot, draft
//	to the record     write, commit, aftercommit
//	to the game       hooks, reports
//	a store's calls   store, load, importer, edit, documents, boards, scores
//
// This package is not promised API.
package actors
