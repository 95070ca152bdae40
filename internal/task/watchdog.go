package task

import (
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Stopwatch times work that runs the game's code, and so may never end. It counts a watchdog's ticks
// and reads no clock. So it costs the work little, and stands still while the whole process does.
type Stopwatch struct {
	// ticked is zero while there is no work, and otherwise 1 more than the ticks since its last progress.
	ticked atomic.Int64
}

// Run runs the work, which calls progress whenever it is back in the library's own code.
func (s *Stopwatch) Run(work func(progress func())) {
	s.ticked.Store(1)
	defer s.ticked.Store(0)
	work(func() { s.ticked.Store(1) })
}

// Tick returns for how long, at least, the work has made no progress. gap is the time to the next tick.
func (s *Stopwatch) Tick(gap time.Duration) time.Duration {
	ticked := s.ticked.Load()
	if ticked == 0 || !s.ticked.CompareAndSwap(ticked, ticked+int64(gap)) {
		return 0
	}
	return time.Duration(ticked - 1)
}

// Watchdog holds the stopwatches of work that belongs to no session's turn, such as hooks.
type Watchdog struct {
	mu      sync.Mutex
	running []*watched
}

type watched struct {
	Stopwatch
	key   services.Key
	what  string
	index int // in running
}

// Stall is work that has made no progress for some time.
type Stall struct {
	Key  services.Key
	What string
	For  time.Duration
}

// Run is [Stopwatch.Run] with a stopwatch that Tick finds.
func (w *Watchdog) Run(key services.Key, what string, work func(progress func())) {
	w.mu.Lock()
	own := &watched{key: key, what: what, index: len(w.running)}
	w.running = append(w.running, own)
	w.mu.Unlock()
	defer w.remove(own)
	own.Run(work)
}

func (w *Watchdog) remove(own *watched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := len(w.running) - 1
	w.running[own.index] = w.running[last]
	w.running[own.index].index = own.index
	w.running = slices.Delete(w.running, last, last+1)
}

// Tick ticks every stopwatch, and returns the work that has made no progress since the tick before.
func (w *Watchdog) Tick(gap time.Duration) (stalls []Stall) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, work := range w.running {
		if stalled := work.Tick(gap); stalled > 0 {
			stalls = append(stalls, Stall{work.key, work.what, stalled})
		}
	}
	return stalls
}

// Stacks returns the stacks of the goroutines that are in a callback or in work with a stopwatch.
// Equal stacks are listed once. The runtime can tell one goroutine's stack from another's only by
// stopping the whole process for as long as it prints them all, which every player would feel.
func Stacks() string {
	const maxBytes = 64 << 10
	var profile, stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder never fails
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		inGame := strings.Contains(stack, "/task.Callback+") || strings.Contains(stack, "/task.(*Stopwatch).Run+")
		if inGame && stacks.Len()+len(stack) <= maxBytes {
			stacks.WriteString("\n\n" + stack)
		}
	}
	return stacks.String()
}
