//go:build race

package bazaar

// The race detector slows the simulator tenfold, and its tasks never run at once.
func init() { *seeds = 1 }
