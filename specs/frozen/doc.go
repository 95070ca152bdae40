// Package frozen opens databases that earlier releases wrote, so that no later one
// can stop reading them. testdata holds a SQLite file and a PostgreSQL dump for each.
//
// Never change or remove the fixtures of a release. When a stored format changes, add a pair:
//
//	go test ./specs/frozen -run TestFreeze -freeze v4
package frozen
