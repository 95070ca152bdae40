// Package torture plays a game on real processes and real PostgreSQL and Valkey
// servers while it breaks them, and keeps a ledger outside them. It needs Unix.
//
// It is a module of its own, which keeps its history checker out of users' module graphs.
//
//	go test -C specs/torture -v -timeout 0 -run TestTorture -duration 10m
//	go test -C specs/torture -v -timeout 0 -run TestSoak -soak 10m
//
// The seed picks the moves and the faults. It cannot replay the timing, so a
// violation prints the part of the history that shows it.
package torture
