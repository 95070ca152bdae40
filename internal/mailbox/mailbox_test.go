package mailbox

import (
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// runner is an actor that runs the functions that it is sent.
type runner struct {
	Mailbox
	panics atomic.Int64
	stop   func()
}

type awaited struct{ run, stranded func() }

func (a awaited) Dropped() { a.stranded() }

func (r *runner) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case func():
		m()
	case awaited:
		m.run()
	}
}

func startRunner(t *testing.T) *runner {
	r := new(runner)
	r.Open(services.RealRuntime(), func(error) { r.panics.Add(1) })
	system := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
	)
	pid := system.Root.Spawn(r.Props(r))
	r.stop = sync.OnceFunc(func() { system.Root.Stop(pid) })
	t.Cleanup(r.stop)
	return r
}

func TestTurnsAreExclusiveAndEveryMessageIsAnsweredAcrossAStop(t *testing.T) {
	r := startRunner(t)
	const callers, rounds = 8, 600
	count := 0 // the race detector guards it
	var tasks sync.WaitGroup
	for caller := range callers {
		tasks.Go(func() {
			for round := range rounds {
				if caller == 0 && round == rounds/2 {
					r.stop()
				}
				answered := make(chan struct{})
				answer := func() { count++; close(answered) }
				switch round % 3 {
				case 0:
					r.Enter()
					answer()
					r.Leave()
				case 1:
					r.RunOrPost(awaited{answer, answer})
				default:
					r.Post(awaited{answer, answer})
				}
				<-answered
			}
		})
	}
	tasks.Wait()
	if count != callers*rounds {
		t.Fatalf("%d of %d were counted", count, callers*rounds)
	}
}

func TestMessagesAndCallersGoInOrderPastAPanicAndAGoexit(t *testing.T) {
	r := startRunner(t)
	var order []int
	r.Enter()
	r.Post(func() { order = append(order, 1); panic("a handler's bug") })
	r.Post(func() { order = append(order, 2); runtime.Goexit() })
	r.RunOrPost(func() { order = append(order, 3) })
	r.Leave()
	r.Enter()
	defer r.Leave()
	if len(order) != 3 || order[0] != 1 || order[2] != 3 || r.panics.Load() != 1 {
		t.Fatalf("the order is %v, with %d panics reported", order, r.panics.Load())
	}
}
