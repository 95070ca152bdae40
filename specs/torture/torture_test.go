//go:build unix

package torture

import (
	"errors"
	"flag"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/testservers"
)

var duration = flag.Duration("duration", 15*time.Second, "how long TestTorture makes faults")

// longRun is time enough for the faults' rarer effects.
const longRun = 2 * time.Minute

// fault breaks something, and has mended it when it returns. hold waits a random while.
type fault struct {
	name   string
	strike func(h *host, hold func()) error
}

func TestTorture(t *testing.T) {
	withAndWithoutValkey(t, impatient, func(t *testing.T, f *fleet) {
		f.addStandby()
		people := &population{fleet: f, pause: 150 * time.Millisecond}
		stopPlay := people.startPlay(18)
		defer stopPlay()

		// Two lanes, so that a game can die during an outage.
		end := time.Now().Add(*duration)
		var lane sync.WaitGroup
		defer lane.Wait()
		lane.Go(func() { f.injectFaults(1, f.gameFaults(), end) })
		f.injectFaults(2, f.serviceFaults(), end)
		lane.Wait()
		f.awaitDeals(len(people.slots))
		stopPlay()
		f.audit(people)

		expected := []string{"handed over", "shut down"}
		if *duration >= longRun {
			expected = append(expected, "lost", "in doubt")
		}
		for _, kind := range append(f.gameFaults(), f.serviceFaults()...) {
			expected = append(expected, "fault: "+kind.name)
		}
		for _, what := range expected {
			if f.ledger.tally[what] == 0 {
				t.Errorf("the run never came to %q", what)
			}
		}
	})
}

// awaitDeals goes on with the games' faults until enough deals have succeeded for their order to be worth checking.
// How many succeed in a given time depends on the machine.
func (f *fleet) awaitDeals(enough int) {
	giveUp := time.Now().Add(patience)
	for lane := uint64(3); f.ledger.counted(string(deal)) < enough && !f.t.Failed(); lane++ {
		if time.Now().After(giveUp) {
			f.t.Fatalf("only %d deals succeeded", f.ledger.counted(string(deal)))
		}
		f.injectFaults(lane, f.gameFaults(), time.Now())
	}
}

// injectFaults runs the faults in shuffled rounds, so that each comes once before any comes again. It finishes
// the first round however long that takes.
func (f *fleet) injectFaults(lane uint64, faults []fault, end time.Time) {
	random := rand.New(rand.NewPCG(lane, f.seed))
	sleep := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	pace := min(3*time.Second, *duration/20)
	for round := 0; ; round++ {
		for _, i := range random.Perm(len(faults)) {
			sleep(pace)
			if round > 0 && time.Now().After(end) || f.t.Failed() {
				return
			}
			if err := faults[i].strike(&f.hosts[random.IntN(len(f.hosts))], func() { sleep(pace) }); err != nil {
				f.t.Errorf("%s: %v", faults[i].name, err)
			}
			f.ledger.count("fault: " + faults[i].name)
		}
	}
}

func (f *fleet) gameFaults() []fault {
	return []fault{
		{"kill -9", func(h *host, _ func()) error { return errors.Join(h.game.Load().kill(), f.start(h)) }},
		{"shutdown", func(h *host, _ func()) error { return errors.Join(h.game.Load().shutdown(), f.start(h)) }},
		{"SIGSTOP", func(h *host, hold func()) error {
			game := h.game.Load().cmd.Process
			err := game.Signal(syscall.SIGSTOP)
			time.Sleep(time.Second) // two beats
			hold()
			hold()
			return errors.Join(err, game.Signal(syscall.SIGCONT))
		}},
	}
}

func (f *fleet) serviceFaults() []fault {
	type proxy = *testservers.Proxy
	network := func(name string, spoil, mend func(proxy)) fault {
		return fault{name, func(h *host, hold func()) error {
			for _, p := range h.proxies {
				spoil(p)
				defer mend(p)
			}
			hold()
			return nil
		}}
	}
	faults := []fault{
		{"database restart", func(*host, func()) error { return f.primary.Restart() }},
		{"database crash", func(_ *host, hold func()) error { return crash(f.primary, hold) }},
		{"terminated connections", func(*host, func()) error { return f.primary.TerminateConnections() }},
		{"failover", func(*host, func()) error { return f.failOver(f.primary.Kill()) }},
		// The primary then shows commits that the standby will never get.
		{"failover to a standby that was away", func(_ *host, hold func()) error {
			err := f.standby.Stop()
			hold()
			err = errors.Join(err, f.primary.TerminateConnections())
			hold()
			return f.failOver(errors.Join(err, f.primary.Kill(), f.standby.Start()))
		}},
		network("delay", func(p proxy) { p.Delay(200 * time.Millisecond) }, func(p proxy) { p.Delay(0) }),
		network("cut", proxy.Down, proxy.Up),
		network("stall", proxy.Stall, proxy.Up),
		network("lost answers", proxy.DropReplies, proxy.Cut),
	}
	if f.valkey == nil {
		return faults
	}
	return append(faults,
		fault{"Valkey restart", func(_ *host, hold func()) error { return crash(f.valkey, hold) }},
		fault{"cut from Valkey alone", func(h *host, hold func()) error {
			h.proxies[1].Down()
			defer h.proxies[1].Up()
			hold()
			return nil
		}})
}

type server interface {
	Kill() error
	Start() error
}

func crash(s server, hold func()) error {
	err := s.Kill()
	hold()
	return errors.Join(err, s.Start())
}

// failOver replaces a primary that was killed with the given result. It runs on the
// test's own goroutine, as starting a standby may end the test.
func (f *fleet) failOver(killed error) error {
	if err := errors.Join(killed, f.standby.Promote()); err != nil {
		return err
	}
	defer f.primary.remove()
	f.primary = f.standby
	for i := range f.hosts {
		f.hosts[i].proxies[0].Retarget(f.primary.Addr())
	}
	f.addStandby()
	return nil
}

func (f *fleet) addStandby() {
	f.standby = &database{test: f.t}
	f.standby.Postgres = f.primary.StartStandby(f.standby)
}
