package compat

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

var seeds = flag.Uint64("seeds", 0, "run the rolling migration and the scenarios on seeds 1 to this, instead of a few")

func lastSeed(usual uint64) uint64 {
	if *seeds > 0 {
		return *seeds
	}
	return usual
}

const (
	fleet, keys    = 3, 6
	roundsPerStage = 10
)

// migration is a fleet whose servers are replaced one by one while players hop
// between them, send mail, and lose their servers to crashes.
type migration struct {
	world
	hosts    [fleet]*host
	started  int
	stays    []*stay
	crashed  map[*host]bool
	mail     *sim.Economy
	crossed  map[[2]bool]int // opens, by whether the last owner and the next were ours
	lastOurs map[string]bool
}

// stay is one visit of a player to a server.
type stay struct {
	host    *host
	key     string
	tag     string
	task    *sim.Task
	leaving bool
	played  int
}

func (m *migration) start(slot int, library string) {
	m.started++
	m.hosts[slot] = m.host(fmt.Sprintf("S%d", m.started), library)
}

func (m *migration) join(h *host, key string) {
	s := &stay{host: h, key: key, tag: fmt.Sprintf("visit %d", len(m.stays))}
	m.stays = append(m.stays, s)
	s.task = h.Go(func(ctx context.Context) error {
		loaded := m.Loading(scenario.Store, key)
		session, err := h.Load(ctx, key)
		if err != nil {
			return err
		}
		loaded(session.Data())
		if last, ok := m.lastOurs[key]; ok {
			m.crossed[[2]bool{last, h.store != nil}]++
		}
		m.lastOurs[key] = h.store != nil
		for h.Sleep(second); !s.leaving && session.Active(); h.Sleep(second) {
			s.played++
			if session.Step(s.tag) != nil {
				s.played--
			}
		}
		final := session.Data()
		err = session.Release(ctx)
		if err == nil {
			m.acknowledge(key, final)
		}
		return err
	})
}

func (m *migration) round(n int) {
	dice := m.Rand()
	key, slot := fmt.Sprintf("u_%d", dice.IntN(keys)), dice.IntN(fleet)
	h := m.hosts[slot]
	switch roll := dice.IntN(20); {
	case roll == 0:
		m.crashed[h] = true
		h.Crash()
		if h.store != nil {
			m.start(slot, keepBlox)
		} else {
			m.start(slot, profileStore)
		}
	case roll < 5:
		tag := fmt.Sprintf("mail %d", n)
		h.Go(func(ctx context.Context) error {
			return m.mail.Try(tag, 1, func() error { return h.send(ctx, key, tag) })
		})
	case roll < 9:
		for _, s := range m.stays {
			s.leaving = s.leaving || s.key == key
		}
	case !slices.ContainsFunc(m.stays, func(s *stay) bool { return s.host == h && s.key == key && !s.task.Done() }):
		m.join(h, key)
	}
	m.Run(time.Duration(1+dice.IntN(12)) * second)
}

// replace shuts a server down, as a release does, and starts another in its slot.
func (m *migration) replace(slot int, library string) {
	old := m.hosts[slot]
	old.Go(func(ctx context.Context) error {
		err := old.Shutdown(ctx)
		old.Sleep(10 * second) // calls that it has begun get their answers
		old.Crash()
		return err
	})
	m.start(slot, library)
}

// audit opens every key. Only a crash may have cost a visit any play.
func (m *migration) audit() {
	for _, s := range m.stays {
		s.leaving = true
	}
	m.Run(2 * minute)
	auditor := m.host("Auditor", keepBlox)
	var holdings []sim.Holding
	for n := range keys {
		key := fmt.Sprintf("u_%d", n)
		auditor.open(key).release()
		m.wantNoMail(key)
		stored := progressIn(m.record(key).Data).Steps
		for _, s := range m.stays {
			if got := stored[s.tag]; s.key == key && (got > s.played || got < s.played && !m.crashed[s.host]) {
				m.t.Errorf("%s holds %d steps of %s on %s, of %d played", key, got, s.tag, s.host.Name(), s.played)
			}
		}
		holding := sim.Holding{Store: scenario.Store, Key: key}
		for _, tag := range slices.Sorted(maps.Keys(stored)) {
			if strings.HasPrefix(tag, "mail") {
				holding.Effects = append(holding.Effects, slices.Repeat([]string{tag}, stored[tag])...)
			}
		}
		holdings = append(holdings, holding)
	}
	m.mail.Audit(holdings...)
}

func TestARollingMigrationWithCrashesKeepsEveryInvariant(t *testing.T) {
	freshVM(t)
	crossed, crashes := map[[2]bool]int{}, 0
	for seed := uint64(1); seed <= lastSeed(4); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			m := &migration{
				world:    w,
				mail:     sim.NewEconomy(w.World),
				crashed:  map[*host]bool{},
				crossed:  crossed,
				lastOurs: map[string]bool{},
			}
			for slot := range fleet {
				m.start(slot, profileStore)
			}
			for stage := range 2*fleet + 1 {
				if stage > 0 {
					m.replace((stage-1)%fleet, []string{keepBlox, profileStore}[(stage-1)/fleet])
				}
				for round := range roundsPerStage {
					m.round(stage*roundsPerStage + round)
				}
			}
			m.audit()
			crashes += len(m.crashed)
		})
	}
	toUs, fromUs := crossed[[2]bool{false, true}], crossed[[2]bool{true, false}]
	t.Logf("%d sessions passed to KeepBlox and %d back, with %d crashes", toUs, fromUs, crashes)
	if toUs == 0 || fromUs == 0 || crashes == 0 {
		t.Error("the migration tested too little")
	}
}
