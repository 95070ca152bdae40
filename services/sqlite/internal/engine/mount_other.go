//go:build !linux

package engine

// mountedAlone can tell only on Linux, where containers run.
func mountedAlone(string) bool { return false }
