// Package conformancetest runs the conformance suite under go test.
package conformancetest

import (
	"crypto/rand"
	"errors"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/conformance"
)

// Run makes a subtest of every check, on two clients of one service and in
// real time. It skips the checks that do not apply.
func Run(t *testing.T, a, b *services.Backend) {
	env := conformance.Env{A: a, B: b, Prefix: rand.Text()[:12], Runtime: services.RealRuntime()}
	for _, check := range conformance.Checks() {
		t.Run(check.Name, func(t *testing.T) {
			err := check.Run(t.Context(), env)
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}
