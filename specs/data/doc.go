// Package data specifies what becomes of a game's Go values: protobuf messages, types with their own marshalers,
// pointers that alias, values that cannot be stored, and data that another program or release wrote.
// It holds only tests, which use the public API on the simulator.
package data
