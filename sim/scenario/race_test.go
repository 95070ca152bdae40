//go:build race

package scenario_test

// The race detector slows the simulator tenfold, and its tasks never run at once.
func init() { mixedSeeds = 20 }
