// Package ops makes the service calls that an actor must not wait for.
//
// An operation, an [Op], is plain sequential code in a task. Each of its calls goes
// through the supervisor's mailbox, and each of its writes is a compare-and-swap.
// It works on raw records and knows no game's type, so games, rescuers and
// operators all run the same code.
//
//	calls              env, client, call, op, records, durable
//	this server        session, registry, audit, hints, subscription
//	taking a key       claim, asking, detector, recover, giveback, evict
//	without a session  peek, idempotent, archive, offline, rescue
//	the economy        post, outbox, transfer, trade, journal
package ops
