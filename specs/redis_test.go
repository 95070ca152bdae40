package specs

import (
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	redisCalls = sim.BeatStore | sim.Messaging
	// twoKeepalives is the silence in the database after which a server is taken for dead.
	twoKeepalives = 11 * time.Second
)

var (
	lastingRedis    = []model{sqliteRedis, postgresRedis}
	withRedis       = []model{likeDatabase(sim.WithRedis(sim.SQLite())), likeDatabase(sim.WithRedis(sim.Postgres()))}
	pooledWithRedis = changed(withRedis[1:], func(m *model) { m.CrashLock = services.LockUnknown })
	withAnyLocks    = slices.Concat(withRedis, pooledWithRedis)
	// withoutKeepalives have only the lease to go by while their beats are down.
	withoutKeepalives = slices.DeleteFunc(slices.Clone(everyModel), func(m model) bool { return m.Traits.Keepalives })
)

// withLastingRedis has an append-only file. Most specs use it, because there no save can stand in for a snapshot.
func withLastingRedis(database sim.Model) sim.Model {
	m := sim.WithRedis(database)
	m.VolatileBeats = false
	return m
}

func changed(models []model, change func(*model)) []model {
	models = slices.Clone(models)
	for i := range models {
		change(&models[i])
	}
	return models
}

// aboutAFallback requires that no more was lost than RenewFallback and a beat hold.
func (w *world) aboutAFallback(recovered, played int64) {
	w.t.Helper()
	between(w, "the play that was kept", recovered, played-stepsPerBeat*int64(w.fallback/w.beat+1), played)
}

func TestRedisThatDiesWithTheGameLosesOneFallbackAndIsReported(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		played := a.load(ana).play()
		w.Run(time.Minute + time.Duration(w.Rand().Int64N(int64(w.fallback))))
		a.Crash()
		w.EmptyBeats()
		w.aboutAFallback(b.load(ana).data().Coins, *played)
		w.check(slices.ContainsFunc(b.reports("snapshot"), func(err error) bool {
			return err.(*keepblox.Error).Key == ana //nolint:errorlint // reports has found it to be one
		}), "no report names the player: %v", b.Errors())
	}, unrescued(withRedis...)...)
}

func TestVolatileRedisCostsOneWriteForAChangeAndNoneForAnIdleProfile(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		w.Run(time.Minute)
		equal(w, "the saves of an idle profile", w.writes("save"), 0)
		p.set(7)
		w.within(w.fallback, "storing the change", func() bool { return w.stored(ana).Coins == 7 })
		w.Run(time.Minute)
		equal(w, "the saves after one change", w.writes("save"), 1)
		p.play()
		w.Run(10 * w.fallback)
		between(w, "the saves during play", w.writes("save")-1, 10, 11)
	}, withRedis...)
}

func TestRedisThatKeepsItsDataCostsNoSaves(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).play()
		w.Run(time.Minute)
		equal(w, "the saves", w.writes("save"), 0)
		between(w, "the exposure", a.KeepBlox().Health().Exposure, 0, w.beat+w.soon)
	}, lastingRedis...)
}

func TestExposureCountsPlayThatOnlyAVolatileRedisHolds(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		exposure := func() time.Duration { return a.KeepBlox().Health().Exposure }
		w.Run(time.Minute)
		outage := w.Outage(sim.Put)
		p.set(7)
		w.Run(20 * time.Second)
		between(w, "the exposure", exposure(), 20*time.Second-w.soon, 20*time.Second+w.beat)
		outage.Clear()
		w.within(w.fallback, "storing the change", func() bool { return exposure() == 0 })
		equal(w, "the stored coins", w.stored(ana).Coins, 7)
	}, withRedis...)
}

func TestLiveServerReportsThatItsBeatsWereLost(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana)
		w.beats(2)
		w.EmptyBeats()
		w.beats(4)
		a.reported("snapshot", "lost")
	})
}

func TestRescuerReportsADeadServerWhoseBeatsWereLost(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		w.beats(2)
		a.Crash()
		w.EmptyBeats()
		w.Run(3 * time.Minute)
		b.reported("rescue", a.id(), "lost")
	}, withAnyLocks...)
}

func TestFreedLockOpensTheKeyWhileRedisIsAway(t *testing.T) {
	// Only after some time has the owner said in its records that its beats are failing.
	for _, away := range []time.Duration{0, 3 * time.Second} {
		spec(t, func(w *world) {
			a, b := w.start("A"), w.start("B")
			played := a.load(ana).play()
			w.Run(time.Minute)
			w.Outage(redisCalls)
			w.Run(away)
			a.Crash()
			p := b.load(ana)
			between(w, "the wait", p.load.Took(), 0, 3*w.beat)
			w.aboutAFallback(p.data().Coins, *played)
		}, withRedis...)
	}
}

func TestOwnerThatDiedWhileRedisWasAwayHoldsNoKeyAfterwards(t *testing.T) {
	for _, later := range []time.Duration{0, 2 * time.Minute} {
		spec(t, func(w *world) {
			a := w.start("A")
			played := a.load(ana).play()
			w.Run(time.Minute)
			outage := w.Outage(redisCalls)
			w.Run(3 * time.Second)
			a.Crash()
			w.EmptyBeats()
			outage.Clear()
			b := w.start("B") // it was not there to see the lock being freed
			w.Run(later)
			p := b.load(ana)
			between(w, "the wait", p.load.Took(), 0, twoKeepalives+time.Second)
			w.aboutAFallback(p.data().Coins, *played)
		}, withAnyLocks...)
	}
}

func TestOwnerThatDiedWhileRedisWasAwayIsRescued(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.start("B")
		a.load(ana).set(7)
		w.beats(2)
		outage := w.Outage(redisCalls)
		w.Run(3 * time.Second)
		a.Crash()
		outage.Clear()
		w.Run(90 * time.Second)
		w.freeWith(ana, 7)
	}, withAnyLocks...)
}

func TestLoadWaitsForARedisThatWillBringTheSnapshotBack(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		played := a.load(ana).play()
		w.Run(time.Minute)
		a.Crash()
		w.After(30*time.Second, w.Outage(redisCalls).Clear)
		w.aboutABeat(b.load(ana).data().Coins, *played)
	}, lastingRedis...)
}

func TestOwnerThatIsOnlyCutOffFromRedisKeepsItsKeys(t *testing.T) {
	for _, cutOff := range []string{"A", ""} {
		spec(t, func(w *world) {
			a, b := w.start("A"), w.start("B")
			p := a.load(ana)
			w.beats(2)
			w.Inject(sim.Fault{Server: cutOff, Op: redisCalls})
			for range 20 {
				w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
				w.Run(7 * time.Second)
			}
			w.ok(p.Err())
			played := p.play()
			b.load(ana).has(*played)
			w.is(p.Err(), keepblox.ErrHandedOver)
		}, withAnyLocks...)
	}
}

func TestOwnerWithoutRedisKeepsItsKeysThroughAnOutageOfTheDatabase(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		played := p.play()
		a.Partition(redisCalls)
		w.Run(w.fallback)
		taking := b.loading(ana)
		w.After(90*time.Second, w.Outage(sim.DataStore).Clear)
		taking.opened().has(*played)
		w.is(p.Err(), keepblox.ErrHandedOver)
	}, withAnyLocks...)
}
