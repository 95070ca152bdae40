package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	mixedRounds = 60
	mixedKeys   = 4
)

// mixedModels take turns by seed, so any ten seeds in a row cover all of them.
var mixedModels = append(sim.Models(), pooled(), sim.WithRedis(pooled()), sim.Roblox(), sim.Roblox())

func mixedModel(seed uint64) sim.Model { return mixedModels[seed%uint64(len(mixedModels))] }

// pooled is PostgreSQL behind a pooler, where a server holds no lock.
func pooled() sim.Model {
	model := sim.Postgres()
	model.Name = "pooled-postgres"
	model.CrashLock = services.LockUnknown
	return model
}

// With Redis, these calls go to the database too, which has the locks and the list of servers.
const callsToBoth = sim.Look | sim.ListServers | sim.Leave | sim.Retire

// faultRun is a run of the mixed scenario.
type faultRun struct {
	*game
	random *rand.Rand
	hosts  []*host
	beat   time.Duration // the scale of time: about one heartbeat
	// units are the groups of services that can fail apart on this model.
	units []sim.Op
	// troubles and effects are those that can happen on this model.
	troubles []func(*faultRun)
	effects  []sim.Effect
}

var commonTroubles = []func(*faultRun){
	(*faultRun).restart, (*faultRun).shutDown, (*faultRun).pause, (*faultRun).partition, (*faultRun).outage,
	(*faultRun).emptyBeats, (*faultRun).spoilMessages, (*faultRun).spoilCalls, (*faultRun).spoilWrites,
	(*faultRun).stepClock, (*faultRun).drift,
}

var commonEffects = []sim.Effect{
	sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang, sim.HangAfter, sim.Hold, sim.HoldAfter, sim.CrashAfter,
}

func mixed(g *game) {
	s := newFaultRun(g)
	s.repeatUnderFaults(s.move)
}

func newFaultRun(g *game) *faultRun {
	s := &faultRun{game: g, random: g.Rand(), beat: 4 * second, troubles: commonTroubles, effects: commonEffects}
	g.usePacks()
	traits := g.Direct().Traits
	if traits.Defaults.Heartbeat != 0 {
		s.beat = traits.Defaults.Heartbeat
	}
	s.units = []sim.Op{sim.Everything, sim.Messaging, sim.DataStore | sim.BeatStore}
	if traits.BeatsApart {
		s.units = append(s.units, sim.DataStore, sim.BeatStore)
	}
	if traits.BeatsApart && !g.Model().Rationed {
		s.units = append(s.units, sim.DataStore|sim.OrderedStore|callsToBoth, sim.BeatStore|sim.Messaging)
	}
	if traits.EarlyReads {
		s.troubles = slices.Concat(s.troubles, []func(*faultRun){(*faultRun).loseStandby, (*faultRun).undoWrite})
		s.effects = slices.Concat(s.effects, []sim.Effect{sim.Undo})
	}
	for n := 1; n <= 3; n++ {
		s.hosts = append(s.hosts, g.host(fmt.Sprintf("S%d", n), sim.ServerOptions{Players: 2}))
	}
	return s
}

// repeatUnderFaults repeats move while it injects faults. Some bugs show only when the other kinds of fault stay
// away, so each run uses a random subset of the kinds.
func (s *faultRun) repeatUnderFaults(move func()) {
	g := s.game
	mix := []func(*faultRun){pick(s, s.troubles...)}
	for _, trouble := range s.troubles {
		if s.random.IntN(2) == 0 {
			mix = append(mix, trouble)
		}
	}
	troubleShare := pick(s, 0.1, 0.25, 0.5)
	for range mixedRounds {
		for slot, h := range s.hosts {
			if h.Crashed() {
				s.hosts[slot] = g.boot(h.Restart())
			}
		}
		move()
		if s.random.Float64() < troubleShare {
			g.Run(s.moment())
			pick(s, mix...)(s)
		}
		g.Run(s.upTo(2*s.beat + second))
	}
	for _, h := range s.hosts {
		h.Resume()
	}
}

func pick[T any](s *faultRun, among ...T) T { return among[s.random.IntN(len(among))] }

func (s *faultRun) upTo(limit time.Duration) time.Duration {
	return 1 + time.Duration(s.random.Int64N(int64(limit)))
}

// moment falls, more often than not, while the last move's calls are in flight.
func (s *faultRun) moment() time.Duration { return s.upTo(pick(s, s.beat/100, s.beat/10, s.beat)) }

// while is how long a trouble lasts: from a blip to longer than any timeout but the lease.
func (s *faultRun) while() time.Duration {
	return s.upTo(pick(s, s.beat, 4*s.beat, 4*s.beat, 10*s.beat, 150*second))
}

func (s *faultRun) anyHost() *host { return pick(s, s.hosts...) }

// move makes one key's player leave, save, or join a server, with or without
// leaving the last.
func (s *faultRun) move() {
	key, target, roll := user(1+s.random.IntN(mixedKeys)), s.anyHost(), s.random.IntN(10)
	var visits []*player
	for _, p := range s.players {
		if p.key == key && !p.done && !p.host.Crashed() {
			visits = append(visits, p)
		}
	}
	for _, p := range visits {
		switch {
		case roll < 3:
			p.save()
		case roll < 7:
			p.leave()
		}
	}
	alreadyThere := slices.ContainsFunc(visits, func(p *player) bool { return p.host == target })
	if len(visits) == 0 || roll >= 5 && !alreadyThere {
		target.join(key)
	}
}

func (s *faultRun) restart()    { s.anyHost().Crash() }
func (s *faultRun) shutDown()   { s.anyHost().shutDown() }
func (s *faultRun) emptyBeats() { s.EmptyBeats() }
func (s *faultRun) drift()      { s.anyHost().SetDrift(pick(s, -0.05, -0.001, 0.001, 0.05)) }
func (s *faultRun) outage()     { s.After(s.while(), s.Outage(pick(s, s.units...)).Clear) }
func (s *faultRun) partition()  { s.After(s.while(), s.anyHost().Partition(pick(s, s.units...)).Clear) }

func (s *faultRun) pause() {
	h := s.anyHost()
	h.frozen = true
	h.Pause()
	s.After(s.while(), h.Resume)
}

func (s *faultRun) stepClock() {
	step := pick(s, s.StepClock, s.anyHost().StepClock)
	step(pick[time.Duration](s, -1, 1) * s.upTo(pick(s, 10*second, 2*time.Hour)))
}

func (s *faultRun) spoilMessages() {
	s.spoil(sim.Fault{
		Op: pick(s, sim.Publish, sim.Deliver), Effect: pick(s, sim.Drop, sim.Double, sim.Hold), Chance: 0.5,
	})
}

func (s *faultRun) spoilCalls() {
	s.spoil(sim.Fault{
		Op: pick(s, s.units...), Server: pick(s, "", s.anyHost().Name()),
		Effect: s.anyEffect(), Chance: pick(s, 0.05, 0.3), Times: 20,
	})
}

// spoilWrites aims at the calls that matter most, and that beats outnumber.
func (s *faultRun) spoilWrites() {
	s.Inject(sim.Fault{
		Op: sim.Put, Effect: s.anyEffect(), Skip: s.random.IntN(3), Times: pick(s, 1, 2), Delay: s.while(),
	})
}

// loseStandby leaves the database without its standby for a while. The standby then catches up,
// unless a failover comes first.
func (s *faultRun) loseStandby() {
	away := s.while()
	s.LoseStandby(away)
	s.After(s.upTo(2*away), s.Failover)
}

// undoWrite has one of the next writes seen by readers, and then undone. Its writer would soon make
// it again and so hide a reader's mistake, so the writer's retries are sometimes slow.
func (s *faultRun) undoWrite() {
	writer, seenFor := s.anyHost().Name(), s.upTo(pick(s, s.beat, 4*s.beat, 10*s.beat))
	retries := sim.Fault{Server: writer, Op: sim.Get, Effect: sim.Hold, Times: pick(s, 1, 4), Delay: 2 * seenFor}
	undo := sim.Fault{Server: writer, Op: sim.Put, Effect: sim.Undo, Skip: s.random.IntN(6), Times: 1, Delay: seenFor}
	if pick(s, true, false) {
		undo.Then = func() { s.Inject(retries) }
	}
	s.Inject(undo)
}

func (s *faultRun) anyEffect() sim.Effect { return pick(s, s.effects...) }

func (s *faultRun) spoil(f sim.Fault) {
	f.Delay = s.while()
	s.After(s.while(), s.Inject(f).Clear)
}
