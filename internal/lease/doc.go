// Package lease moves a key from one holder to the next.
//
// A record names the session that holds it. A [Claim] takes a free key with one write. If the key
// is held, the claim asks the holder to release it, which is a hand-over, and meanwhile watches the
// holder with a [Detector]. If the holder is judged dead, the claim takes the key anyway, which is a
// takeover.
//
// The package guarantees that the write which takes a key also stores what the last holder left
// unfinished: the play in its last snapshot, and the outcome of its last trade. If the snapshot cannot
// be read or applied, that is reported. See [Recovery]. It
// relies on package commit to make that write conditional, so that the last holder's own late
// writes conflict.
package lease
