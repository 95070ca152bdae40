// Package actors holds the profile actor and its mailbox, and the typed stores
// of profiles, documents and scores.
//
// An actor never blocks. What waits for a service is an errand (package errand),
// whose result comes back to the actor as a message.
//
//	the actor         profile, states, mailbox, protoactor, schedule, notices
//	a change          handle, change, deed, side, inbox
//	to a beat         snapshot, draft
//	to the record     write, commit, chores
//	to the game       hooks, reports
//	a store's calls   store, load, importer, edit, documents, boards, scores
//
// This package is not promised API.
package actors
