// Package testpb holds the protobuf messages that tests and benchmarks store:
//
//   - openpb has a game's Player, Item and Gift, and Everything, with a field of each kind;
//   - opaquepb has the same in the opaque API, with lazy fields;
//   - olderpb has Player and Item as an older release had them;
//   - legacypb has a proto2 message.
//
// The generated code is checked in. After changing a .proto file, put protoc 35 or later on the PATH and run:
//
//	go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
//	go generate ./internal/testpb
package testpb

//go:generate protoc --go_out=paths=source_relative:. openpb/open.proto opaquepb/opaque.proto
//go:generate protoc --go_out=paths=source_relative:. olderpb/older.proto legacypb/legacy.proto
