// Package commit is the one path by which the library writes a key. A session's save, a load's
// claim, a sender's mail, a rescue and an operator's change are all calls of [Commit].
//
// A writer supplies only its decision, a function from what the key holds to what it should hold.
// Commit does the rest: it reads, writes on condition of the version that was read, and has the
// writer decide again after a conflict. When the answer to a write is lost, [outcomeOfWrite] says whether
// the write has landed.
//
// Commit guarantees that:
//
//   - a write lands only on the version that its decision saw;
//   - a change lands once at most, unless its writer has said that a repeat is harmless;
//   - after a nil error, the write and the result's record are durable, unless the decision was Skip;
//   - after an error that does not match ErrUnknownOutcome, the change is not stored and never will
//     be, again unless a repeat is harmless.
//
// It relies on the back end's conditional write, and on a key's versions never repeating. It relies
// on no clock.
//
// # Forms of a write
//
// A [Write] describes a change without saying how it travels, and [serviceCall] alone turns it into a
// service call. Where the back end takes edits, a write that leaves the data alone, or that comes with
// edits of it, is sent as only what has changed. A change of several keys is sent as one transaction.
package commit
