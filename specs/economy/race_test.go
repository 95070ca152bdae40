//go:build race

package economy

// The race detector slows the simulator tenfold and has little to find in it, as
// its tasks run one at a time. The full sizes run without it.
func init() { *seeds, *pastReceipts, modelsEach = 5, 500, 1 }
