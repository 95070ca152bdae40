// Package sim runs whole game servers, the production library included, in
// virtual time on faulty services. A seed decides every interleaving, latency
// and fault, so a failure replays exactly.
//
// A [World] holds the services and the clock. Each [Server] is one process.
// Game code runs in its tasks ([Server.Do], [Server.Go]); the test drives the
// world from outside ([World.Run], [Server.Crash], [World.Inject]). Clients
// are tasks of the world itself ([World.Go], [Server.Call]). A ledger checks
// every committed write, and an [Economy] counts items and coins. A [Model]
// makes the services behave as one of the real back ends.
//
// Every library call except NewStore and Profile.Err must be made in a task. A
// task may wait only in the library, Sleep or Call; any other wait that lasts
// stops the world with [ErrBlocked]. Go statements bypass the simulator, and
// ranging over a map breaks replay.
// A world belongs to one goroutine; separate worlds may run in parallel.
package sim
