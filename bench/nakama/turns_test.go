package nakama

import (
	"flag"
	"math"
	"slices"
	"syscall"
	"testing"
	"time"
)

var (
	turnLength = flag.Duration("turn", 700*time.Millisecond, "how long each side starts calls in one turn")
	turnCount  = flag.Int("turns", 3, "how many turns each side gets")
)

// tally adds up the turns that one side has had.
type tally struct {
	waits     []time.Duration // one for each call
	took, cpu time.Duration
}

// run has each caller repeat its call for a while. Every caller makes at least one, however long it waits
// for a processor. The calls that are under way at the end are finished and counted.
func (t *tally) run(callers int, span time.Duration, call func(caller int)) {
	waits := make([][]time.Duration, callers)
	start, cpu := time.Now(), cpuTime()
	together(callers, func(i int) {
		for began := start; began.Sub(start) < span; began = time.Now() {
			call(i)
			waits[i] = append(waits[i], time.Since(began))
		}
	})
	t.took += time.Since(start)
	t.cpu += cpuTime() - cpu
	t.waits = append(t.waits, slices.Concat(waits...)...)
}

func (t *tally) calls() float64 { return float64(len(t.waits)) }

// rate is a mean, as a median would hide work that is done only now and then.
func (t *tally) rate() float64 { return t.calls() / t.took.Seconds() }

func (t *tally) p99() time.Duration {
	return slices.Sorted(slices.Values(t.waits))[int(math.Ceil(0.99*t.calls()))-1]
}

// cpuTime is this process's, so it leaves out PostgreSQL's and Valkey's.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// side is one store's way of making a call.
type side struct {
	name string
	call func(caller int)
	// logged, if set, reads the position of the write-ahead log that the calls go to.
	logged func() int64

	tally
	logBytes int64
}

func (s *side) takeTurn(callers int) {
	if s.logged == nil {
		s.run(callers, *turnLength, s.call)
		return
	}
	before := s.logged()
	s.run(callers, *turnLength, s.call)
	s.logBytes += s.logged() - before
}

// compare gives the sides their turns in rotation, so that a change in the machine's speed reaches them
// all. It reports each side's figures, and their ratios to KeepBlox on PostgreSQL.
func compare(b *testing.B, callers int, sides []*side) {
	for range *turnCount {
		for _, s := range sides {
			s.takeTurn(callers)
		}
	}
	rates := map[string]float64{}
	for _, s := range sides {
		rates[s.name] = s.rate()
		report(b, s.rate(), s.name+"-calls/s")
		report(b, s.p99().Seconds()*1000, s.name+"-p99-ms")
		report(b, float64(s.cpu.Microseconds())/s.calls(), s.name+"-game-cpu-µs")
		if s.logged != nil {
			report(b, float64(s.logBytes)/s.calls(), s.name+"-wal-B")
		}
		if s.name == onPostgres || s.name == onSQLite {
			report(b, s.calls()/float64(callers), s.name+"-calls/player")
		}
	}
	ratio := func(over, under, unit string) {
		if rates[over] > 0 && rates[under] > 0 {
			report(b, rates[over]/rates[under], unit)
		}
	}
	ratio(onPostgres, nakama, "x-nakama")
	ratio(onPostgres, valkeyPeer, "x-valkey")
	ratio(onSQLite, onPostgres, "x-sqlite/postgres")
}
