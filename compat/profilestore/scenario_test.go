package profilestore_test

import (
	"context"
	"testing"

	"github.com/keepblox-go/keepblox/compat/profilestore"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

// portedGame uses ProfileStore's calls and signals, and of KeepBlox's only those that reach the data.
type portedGame struct {
	server *sim.Server
	module *profilestore.Module
	store  *profilestore.Store[scenario.Data]
	saved  func(string, scenario.Data)
}

func ported(server *sim.Server, saved func(string, scenario.Data)) (scenario.Instance, error) {
	module, err := profilestore.Require(server.Backend(), server.Options())
	if err != nil {
		return nil, err
	}
	store, err := profilestore.New(module, scenario.Store, scenario.Data{Steps: map[string]int{}})
	return portedGame{server, module, store, saved}, err
}

func (g portedGame) Shutdown(ctx context.Context) error { return g.module.Close(ctx) }

func (g portedGame) Load(ctx context.Context, key string) (scenario.Session, error) {
	profile, err := g.store.StartSessionAsync(ctx, key)
	if err != nil {
		return nil, err
	}
	_ = profile.Reconcile() // the session may be over already, and OnSessionEnd says so
	s := &portedSession{server: g.server, profile: profile}
	profile.OnAfterSave.Connect(func(stored scenario.Data) { g.saved(key, stored) })
	profile.OnSessionEnd.Connect(func() { s.kicked = true })
	return s, nil
}

type portedSession struct {
	server  *sim.Server
	profile *profilestore.Profile[scenario.Data]
	kicked  bool
}

func (s *portedSession) Active() bool        { return !s.kicked }
func (s *portedSession) Data() scenario.Data { return s.profile.Data() }

func (s *portedSession) Step(tag string) error {
	return s.profile.Mutate(func(d *scenario.Data) { d.Steps[tag]++ })
}

func (s *portedSession) SetNote(note string) error {
	return s.profile.Mutate(func(d *scenario.Data) { d.Note = note })
}

func (s *portedSession) Save(ctx context.Context) error { return s.confirm(ctx, s.profile.Save) }
func (s *portedSession) Release(ctx context.Context) error {
	return s.confirm(ctx, s.profile.EndSession)
}

// confirm watches LastSavedData, as ProfileStore's own recipe for purchases does.
func (s *portedSession) confirm(ctx context.Context, start func()) error {
	wanted, waiter := s.Data(), s.server.Runtime().NewWaiter()
	defer s.profile.OnAfterSave.Connect(func(scenario.Data) { waiter.Wake() }).Disconnect()
	ctx, cancel := s.server.WithTimeout(ctx, 2*minute)
	defer cancel()
	for start(); !covers(s.profile.LastSavedData(), wanted); {
		if err := waiter.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func covers(stored, wanted scenario.Data) bool {
	for tag, steps := range wanted.Steps {
		if stored.Steps[tag] < steps {
			return false
		}
	}
	return true
}

func TestGameCodeWrittenForProfileStoreRunsEveryScenario(t *testing.T) {
	// The most steps that a scenario may lose; those with worse faults have no bound here.
	mostLost := map[string]int{"crash": 5, "soup": 5, "crashThenRejoin": 5, "lateReturn": 5}
	for _, s := range scenario.All() {
		t.Run(s.Name, func(t *testing.T) {
			seeds := map[string]uint64{"overload": 1, "playerHour": 1, "shutdown": 1, "mixed": 8}[s.Name]
			if seeds == 0 {
				seeds = 2
			}
			s.Library = ported
			r, err := s.Run(t.Context(), 1, seeds)
			must(t, err)
			for _, failure := range r.Failures {
				t.Errorf("seed %d: %v", failure.Seed, failure.Err)
			}
			if r.FewestOpens == 0 ||
				s.Standard && (r.FailedOpens > 0 || r.StepsLost > mostLost[s.Name] || r.StaleOwner > 0) {
				t.Errorf("%+v", r)
			}
		})
	}
}
