// Package conformance checks that a back end keeps the contract of package
// services. It needs no test framework and takes all time and tasks from a
// runtime, so it runs in tests, from a command and in virtual time alike.
//
// The checks expect a service without faults. They touch only names that start
// with [Env.Prefix] and remove what they made, as far as the service allows.
package conformance

import (
	"context"
	"slices"
	"strconv"

	"github.com/keepblox-go/keepblox/services"
)

// Env is what a check runs against.
type Env struct {
	// A and B are two clients of one service, as two processes would have.
	A, B *services.Backend
	// Prefix starts every store, board, server and topic name. It has at most
	// 30 bytes. All checks may share one, but no check may get the same one twice.
	Prefix  string
	Runtime services.Runtime
}

// Check is one part of the contract.
type Check struct {
	Name string
	// Run returns nil if the back end passed, and an error that matches
	// errors.ErrUnsupported if the check does not apply to it.
	Run func(context.Context, Env) error
}

type check struct {
	name string
	run  func(*trial)
}

// Checks lists the whole suite. The checks are independent of each other.
func Checks() []Check {
	var all []Check
	checks := slices.Concat(
		dataChecks, editChecks, listChecks, historyChecks, retentionChecks, beatChecks, messagingChecks, orderedChecks)
	for i, c := range checks {
		all = append(all, Check{Name: c.name, Run: func(ctx context.Context, env Env) error {
			env.Prefix += "c" + strconv.Itoa(i) + "x"
			return (&trial{Env: env, ctx: ctx}).run(c.run)
		}})
	}
	return all
}
