// Package task holds the ways in which the library waits and runs things side
// by side. All of them go through [services.Runtime], so that a simulator can
// decide their order. It knows nothing of profiles.
package task
