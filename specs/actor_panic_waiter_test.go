package specs

import (
	"context"
	"testing"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// buggyMeters is a provider of metrics that panics when it is told how long a save took.
type buggyMeters struct{ noop.MeterProvider }

func (buggyMeters) Meter(string, ...metric.MeterOption) metric.Meter { return buggyMeter{} }

type buggyMeter struct{ noop.Meter }

func (buggyMeter) Float64Histogram(name string, _ ...metric.Float64HistogramOption) (metric.Float64Histogram, error) {
	if name == "keepblox.save.duration" {
		return buggyHistogram{}, nil
	}
	return noop.Float64Histogram{}, nil
}

type buggyHistogram struct{ noop.Float64Histogram }

func (buggyHistogram) Record(context.Context, float64, ...metric.RecordOption) { panic(actorBug) }

func TestPanicJustAfterAWriteHasLandedStillAnswersItsCaller(t *testing.T) {
	specOver(t, 1, func(w *world) {
		inner := w.Start("A", sim.ServerOptions{Players: 10})
		serverOptions := inner.Options()
		serverOptions.MeterProvider = buggyMeters{}
		library, err := keepblox.NewServer(inner.Backend(), serverOptions)
		w.ok(err)
		store, err := keepblox.NewStore(library, players, options{})
		w.ok(err)
		a := &server{inner, w, store}

		p := a.load(ana).set(5)
		save := a.Go(p.Save)
		w.within(w.soon, "the end of the session", p.ended)
		w.within(w.soon, "the return of Save", save.Done)
		a.reported("internal", actorBug)
		equal(w, "the stored coins", w.stored(ana).Coins, 5)
	}, database)
}
