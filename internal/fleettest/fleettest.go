// Package fleettest has what the tests of the networked back ends share.
package fleettest

import (
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}

// Beater plays a server that beats only when it is told to.
type Beater struct {
	Name string
	Seq  uint64 // of its last beat

	t       testing.TB
	backend *services.Backend
}

// NewBeater returns a server that has not yet sent a beat.
func NewBeater(t testing.TB, backend *services.Backend) *Beater {
	return &Beater{Name: rand.Text(), t: t, backend: backend}
}

// Beat sends beats with one snapshot until one lands.
func (b *Beater) Beat() (echo services.Echo) {
	b.t.Helper()
	Eventually(b.t, "a beat lands", func() bool {
		b.Seq++
		var err error
		echo, err = b.backend.Beats.Beat(b.t.Context(), services.Beat{
			Server: b.Name, Seq: b.Seq, Interval: time.Second, Put: []services.Snapshot{{Body: []byte("{}")}},
		})
		return err == nil
	})
	return echo
}

// SeenBy looks at the server until a look succeeds.
func (b *Beater) SeenBy(judge *services.Backend) (pulse services.Pulse) {
	b.t.Helper()
	Eventually(b.t, "a look succeeds", func() bool {
		var err error
		pulse, _, err = judge.Beats.Look(b.t.Context(), b.Name, services.Key{})
		return err == nil
	})
	return pulse
}

// SubscriberSurvives checks that a subscriber is told of a break, and hears messages after it.
func SubscriberSurvives(t *testing.T, backend *services.Backend, interrupt func() error) {
	var missed, heard atomic.Bool
	cancel, err := backend.Messaging.Subscribe(t.Context(), "topic", func(payload []byte) {
		if payload == nil {
			missed.Store(true)
		} else {
			heard.Store(true)
		}
	})
	Must(t, err)
	defer cancel()
	Must(t, interrupt())
	Eventually(t, "the subscriber is told of the break", missed.Load)
	Eventually(t, "a message is sent", func() bool {
		return backend.Messaging.Publish(t.Context(), "topic", []byte("{}")) == nil
	})
	Eventually(t, "the message is heard", heard.Load)
}

// FromManual returns the lines of docs/deploying.md that start with any of the prefixes. It is for the
// tests of a package that is two folders below the module's root.
func FromManual(t testing.TB, prefixes ...string) string {
	t.Helper()
	manual, err := os.ReadFile("../../docs/deploying.md")
	Must(t, err)
	var found strings.Builder
	for line := range strings.Lines(string(manual)) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			found.WriteString(line)
		}
	}
	if found.Len() == 0 {
		t.Fatalf("the manual has no line that starts with %q", prefixes)
	}
	return found.String()
}
