// Package ops makes service calls for code that may wait.
//
// An actor must never block, so work that needs a service runs as an operation: plain sequential
// code on a task of its own, which makes its calls through an [Op].
//
// The package guarantees that every call goes through the server's supervisor, and so obeys its
// priorities, budget and timeouts, and that no call is sent after its caller was told [Unsent].
// It relies on the supervisor to answer every call exactly once.
//
// It writes no key; package commit does. [Env] holds what all code on one server shares, and [Client]
// adds a store's settings and the limits that follow from them.
package ops
