// Package task holds the ways in which the library waits and runs things side
// by side. All of them go through [services.Runtime], so that a simulator can
// decide their order. It knows nothing of profiles.
//
// Every type here is safe for concurrent use, except for Queue and Backoff. A task is a goroutine in
// production, and a coroutine that the scheduler resumes in a simulation.
package task
