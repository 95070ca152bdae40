package keepblox_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// totals sums each metric's points; a histogram counts its samples.
func totals(t *testing.T, reader sdkmetric.Reader) map[string]float64 {
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	sums := map[string]float64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				sums[m.Name] += float64(point.Count)
			}
		case metricdata.Sum[int64]:
			for _, point := range data.DataPoints {
				sums[m.Name] += float64(point.Value)
			}
		case metricdata.Gauge[int64]:
			sums[m.Name] = float64(data.DataPoints[0].Value)
		case metricdata.Gauge[float64]:
			sums[m.Name] = data.DataPoints[0].Value
		}
	}
	return sums
}

type measured struct {
	*sim.Server
	srv    *keepblox.Server
	store  *keepblox.Store[struct{ Speed float64 }]
	reader sdkmetric.Reader
}

func startMeasured(w *sim.World, name string) measured {
	m := measured{Server: w.Start(name), reader: sdkmetric.NewManualReader()}
	options := m.Options()
	options.MeterProvider = sdkmetric.NewMeterProvider(sdkmetric.WithReader(m.reader))
	m.srv = must(keepblox.NewServer(m.Backend(), options))
	m.store = must(keepblox.NewStore(m.srv, "Players", keepblox.StoreOptions[struct{ Speed float64 }]{}))
	return m
}

func (m measured) play(key string, speed float64) {
	check(m.Do(func(ctx context.Context) error {
		p, err := m.store.Load(ctx, key, keepblox.Replace())
		if err != nil {
			return err
		}
		return p.Mutate(func(d *struct{ Speed float64 }) { d.Speed = speed })
	}))
}

func TestMetricsCountWhatHappened(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	a, b := startMeasured(w, "a"), startMeasured(w, "b")
	a.play("ada", math.NaN())
	a.play("bo", 1)
	a.play("cy", 1)
	b.play("ada", 2)
	w.Run(time.Second)
	before := totals(t, a.reader)
	a.Crash()
	b.play("bo", 2)
	w.Run(2 * time.Minute)
	after := totals(t, b.reader)
	for name, got := range map[string][2]float64{
		"load.duration": {3, before["keepblox.load.duration"]},
		"save.duration": {1, before["keepblox.save.duration"]},
		"handovers":     {1, before["keepblox.handovers"]},
		"repairs":       {1, before["keepblox.repairs"]},
		"profiles":      {2, after["keepblox.profiles"]},
		"takeovers":     {1, after["keepblox.takeovers"]},
		"rescues":       {1, after["keepblox.rescues"]},
	} {
		if got[0] != got[1] {
			t.Errorf("%s is %v, want %v", name, got[1], got[0])
		}
	}
}

func TestExposureAndReadinessShowAnOutage(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	a := startMeasured(w, "a")
	a.play("ada", 1)
	w.Run(time.Minute)
	healthy := func(when string) {
		if exposure, err := a.srv.Health().Exposure, a.Do(a.srv.Ready); exposure > time.Second || err != nil {
			t.Fatalf("%s the outage: exposure %v, ready: %v", when, exposure, err)
		}
	}
	healthy("before")
	outage := w.Outage(sim.Put | sim.Beat)
	a.play("ada", 2)
	w.Run(30 * time.Second)
	exposure := totals(t, a.reader)["keepblox.exposure"]
	if exposure < 30 || exposure > 31 || a.Do(a.srv.Ready) == nil {
		t.Fatalf("30 s into the outage the exposure is %v s, or the server is ready", exposure)
	}
	outage.Clear()
	w.Run(5 * time.Second)
	healthy("after")
	check(a.Do(a.srv.Shutdown))
	if err := a.Do(a.srv.Ready); !errors.Is(err, keepblox.ErrClosing) {
		t.Fatalf("after the shutdown: %v", err)
	}
}
