// Package nakama compares KeepBlox with Nakama's storage engine, and with a store written by hand on
// Valkey. All commit durably, and take turns within one run. It is a module of its own, so that the
// library does not depend on them.
//
//	cd bench/nakama && go test -run '^$' -bench Calls/lists/30KB/edit -benchtime 1x
//
// Nakama is called in this process, as its own Go runtime calls it. It writes to the same PostgreSQL
// server as KeepBlox, from a cached version, and gets the best of several pool sizes.
//
// The Valkey store encodes a profile and SETs it, with "appendfsync always". It has no lock, version or
// history, never rewrites its file, and gets the best of two pool sizes and automatic pipelining.
//
// For a purchase, both peers store only the profile, and so do not pay for the receipt.
// KeepBlox runs on its defaults, with history and beats.
//
// To profile KeepBlox alone, add "-only keepblox -turn 3s -cpuprofile FILE", or "-only sqlite".
package nakama
