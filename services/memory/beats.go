package memory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// beats implements [services.Beats]. It ignores a beat's TTL, and loses nothing.
type beats struct {
	guard
	now     func() time.Time
	servers map[string]*server
	left    map[string]bool // kept after Retire, so that a late beat cannot bring a server back
}

// server is one server's last beat, with all that is kept for it.
type server struct {
	seq       uint64
	at        time.Time
	interval  time.Duration
	snapshots map[services.Key][]byte
	notices   [][]byte
}

func (s *beats) Beat(ctx context.Context, b services.Beat) (services.Echo, error) {
	var echo services.Echo
	if err := s.enter(ctx); err != nil {
		return echo, err
	}
	defer s.exit()
	stored := s.servers[b.Server]
	if stored == nil {
		stored = &server{}
	}
	switch {
	case b.Seq <= stored.seq:
		return echo, nil
	case s.left[b.Server]:
		return echo, rules.ErrLeft
	case b.Base > stored.seq:
		return echo, services.ErrBeatsLost
	case b.Base == 0:
		stored.snapshots = make(map[services.Key][]byte, len(b.Put))
	}
	for _, key := range b.Drop {
		delete(stored.snapshots, key)
	}
	for _, snapshot := range b.Put {
		stored.snapshots[snapshot.Key] = snapshot.Body
	}
	stored.seq, stored.at, stored.interval = b.Seq, s.now(), b.Interval
	echo.Notices, stored.notices = stored.notices, nil
	s.servers[b.Server] = stored
	return echo, nil
}

func (s *beats) Leave(ctx context.Context, name string) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.exit()
	s.left[name] = true
	return nil
}

func (s *beats) pulse(name string) services.Pulse {
	pulse := services.Pulse{Server: name}
	if s.left[name] {
		pulse.Lock = services.LockDead
	}
	if stored := s.servers[name]; stored != nil {
		pulse.Seq, pulse.Age, pulse.Interval = stored.seq, rules.Age(stored.at, s.now()), stored.interval
	}
	return pulse
}

// snapshots is nil for a server that has no beat.
func (s *beats) snapshots(name string) map[services.Key][]byte {
	if stored := s.servers[name]; stored != nil {
		return stored.snapshots
	}
	return nil
}

func (s *beats) Look(ctx context.Context, name string, key services.Key) (services.Pulse, []byte, error) {
	if err := s.enter(ctx); err != nil {
		return services.Pulse{}, nil, err
	}
	defer s.exit()
	return s.pulse(name), s.snapshots(name)[key], nil
}

func (s *beats) Notify(ctx context.Context, name string, notice []byte) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.exit()
	if err := rules.CheckNotice(notice); err != nil {
		return err
	}
	if stored := s.servers[name]; stored != nil && len(stored.notices) < rules.WaitingNotices {
		stored.notices = append(stored.notices, notice)
	}
	return nil
}

func (s *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.exit()
	var pulses []services.Pulse
	for _, name := range slices.Sorted(maps.Keys(s.servers)) {
		pulses = append(pulses, s.pulse(name))
	}
	return pulses, nil
}

func (s *beats) Snapshots(ctx context.Context, name string) ([]services.Snapshot, error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.exit()
	bodies := s.snapshots(name)
	var all []services.Snapshot
	for _, key := range slices.SortedFunc(maps.Keys(bodies), rules.CompareKeys) {
		all = append(all, services.Snapshot{Key: key, Body: bodies[key]})
	}
	return all, nil
}

func (s *beats) Forget(ctx context.Context, name string, key services.Key) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.exit()
	delete(s.snapshots(name), key)
	return nil
}

func (s *beats) Retire(ctx context.Context, name string, seq uint64) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.exit()
	if stored := s.servers[name]; stored != nil && stored.seq <= seq {
		delete(s.servers, name)
	}
	return nil
}
