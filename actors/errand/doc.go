// Package errand makes the service calls that an actor must not wait for.
//
// An errand is plain sequential code in a task. Each of its calls goes through
// the supervisor's mailbox, and each of its writes is a compare-and-swap. It
// works on raw records and knows no game's type, so games, rescuers and
// operators all run the same code.
//
//	calls              env, desk, call, errand, records
//	this server        session, seats, audit, hints, subscription
//	taking a key       claim, asking, watch, recover, giveback, evict
//	without a session  peek, once, archive, amend, rescue
//	the economy        post, outbox, transfer, trade, journal
//
// This package is not promised API.
package errand
