// Package commits specifies what each kind of writer does in the rare corners of the commit path: a
// lost answer that meets a failover, a late write, a busy key or a panic.
package commits
