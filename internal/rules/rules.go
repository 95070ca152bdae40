// Package rules has only tests. They make the checks of the source that no stock linter makes, and `make lint` runs
// them.
package rules
