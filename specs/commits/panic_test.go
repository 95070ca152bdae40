package commits

import (
	"context"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// A profile's actor records how long each write took. So a histogram that panics makes the actor
// panic while it takes in a write's result.
type (
	panickingProvider struct {
		noop.MeterProvider
		armed *bool
	}
	panickingMeter struct {
		noop.Meter
		armed *bool
	}
	panickingHistogram struct {
		noop.Float64Histogram
		armed *bool
	}
)

func (p panickingProvider) Meter(string, ...metric.MeterOption) metric.Meter {
	return panickingMeter{armed: p.armed}
}

func (m panickingMeter) Float64Histogram(string, ...metric.Float64HistogramOption) (metric.Float64Histogram, error) {
	return panickingHistogram{armed: m.armed}, nil
}

func (h panickingHistogram) Record(context.Context, float64, ...metric.RecordOption) {
	if *h.armed {
		*h.armed = false
		panic("a bug")
	}
}

// storeThatPanics returns a store whose next write after *armed is set makes its actor panic.
func storeThatPanics(s *sim.Server) (store *keepblox.Store[player], armed *bool) {
	armed = new(bool)
	o := s.Options()
	o.MeterProvider = panickingProvider{armed: armed}
	return must(keepblox.NewStore(must(keepblox.NewServer(s.Backend(), o)), players, options{})), armed
}

func TestSaveThatHasLandedIsAnsweredThroughAPanic(t *testing.T) {
	w := newWorld(t, sim.Database())
	a := w.Start("A")
	store, armed := storeThatPanics(a)
	p := must(sim.Load(a, store, ana))
	*armed = true
	setCoins(t, a, p, 5)
	check(t, a.Do(p.Save))
	if *armed {
		t.Error("the actor did not panic")
	}
}

func TestRescueAfterAPanicGoesOnUntilItLands(t *testing.T) {
	w := newWorld(t, sim.Database())
	a := w.Start("A")
	store, armed := storeThatPanics(a)
	p := must(sim.Load(a, store, ana))
	w.Inject(sim.Fault{Op: sim.Put, Cause: "save", Effect: sim.Hold, Delay: 3 * time.Second, Times: 1})
	w.Inject(sim.Fault{Op: sim.Put, Cause: "rescue", Err: services.ErrRefused, Times: 1})
	setCoins(t, a, p, 5)
	a.Go(p.Save)
	w.Run(500 * time.Millisecond)
	setCoins(t, a, p, 9)
	w.Run(2 * time.Second) // the beats carry this, and the save is still on its way
	*armed = true
	w.Run(time.Minute)
	requireCoins(t, a, must(sim.Load(a, store, ana)), 9)
}

func TestActorThatHasPanickedStartsNoWrite(t *testing.T) {
	w := newWorld(t, sim.Database())
	a := w.Start("A")
	store, armed := storeThatPanics(a)
	p := must(sim.Load(a, store, ana))
	w.Inject(sim.Fault{Op: sim.Put, Cause: "rescue", Effect: sim.Hold, Delay: 5 * time.Second, Times: 1})
	*armed = true
	setCoins(t, a, p, 5)
	check(t, a.Do(p.Save))
	var causes []string
	w.OnCommit(func(c sim.Commit) { causes = append(causes, c.Cause) })
	// The letter sends the actor a message while the rescue is still on its way.
	check(t, a.Do(func(ctx context.Context) error { return store.Send(ctx, ana, "hello") }))
	w.Run(time.Minute)
	if want := []string{"mail", "rescue"}; !slices.Equal(causes, want) {
		t.Errorf("the writes after the panic were %q, want %q", causes, want)
	}
}
