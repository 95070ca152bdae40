// Package wire defines what the library stores and sends: the record with its lock and mail,
// snapshots, journals and notices. It is pure, with no I/O, clock or goroutine. docs/formats.md
// describes the same formats as JSON.
//
// It guarantees that letters, locks and unknown members of Record, Meta and Own survive a read and a
// write. It also guarantees that a Record is a value: methods return changed copies and never write
// to a slice that they were given, so tasks can share a record. It relies on its callers to treat those
// slices the same way.
//
// This package is not promised API.
package wire
