package keepblox

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/keepblox-go/keepblox/internal/ops"
)

// metrics turns the actors' events into OpenTelemetry's. A nil one does nothing.
type metrics struct {
	meter           metric.Meter
	times           map[ops.EventKind]metric.Float64Histogram
	counts          map[ops.EventKind]metric.Int64Counter
	profiles, stuck metric.Int64ObservableGauge
	exposure        metric.Float64ObservableGauge
	labels          sync.Map // label to *labelled
}

type label struct {
	store  string
	failed bool
}

// labelOptions is built once for each label, so that recording allocates nothing.
type labelOptions struct {
	record []metric.RecordOption
	add    []metric.AddOption
}

func newMetrics(provider metric.MeterProvider) (*metrics, error) {
	if provider == nil {
		return nil, nil
	}
	m := &metrics{meter: provider.Meter("github.com/keepblox-go/keepblox")}
	var errs [12]error
	seconds := metric.WithExplicitBucketBoundaries(
		.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120)
	histogram := func(err *error, name, about string) (h metric.Float64Histogram) {
		h, *err = m.meter.Float64Histogram(name, metric.WithDescription(about), metric.WithUnit("s"), seconds)
		return h
	}
	counter := func(err *error, name, about string) (c metric.Int64Counter) {
		c, *err = m.meter.Int64Counter(name, metric.WithDescription(about))
		return c
	}
	m.times = map[ops.EventKind]metric.Float64Histogram{
		ops.Loaded:   histogram(&errs[0], "keepblox.load.duration", "Time from Load to its return."),
		ops.Saved:    histogram(&errs[1], "keepblox.save.duration", "Time from a write's capture to its landing."),
		ops.Rationed: histogram(&errs[2], "keepblox.budget.wait", "Time that a call waited for request budget."),
		ops.Visited:  histogram(&errs[11], "keepblox.visit.duration", "A profile's time on an engine's thread."),
	}
	m.counts = map[ops.EventKind]metric.Int64Counter{
		ops.HandedOver: counter(&errs[3], "keepblox.handovers", "Profiles handed over to another server."),
		ops.TookOver:   counter(&errs[4], "keepblox.takeovers", "Profiles taken from an owner that did not hand over."),
		ops.Rescued:    counter(&errs[5], "keepblox.rescues", "Profiles of dead servers that were stored and freed."),
		ops.Repaired:   counter(&errs[6], "keepblox.repairs", "Bad values repaired in what was stored."),
		ops.Stalled:    counter(&errs[9], "keepblox.stalls", "Callbacks and hooks that were reported as slow."),
	}
	m.profiles, errs[7] = m.meter.Int64ObservableGauge("keepblox.profiles", metric.WithDescription("Open profiles."))
	m.exposure, errs[8] = m.meter.Float64ObservableGauge("keepblox.exposure", metric.WithUnit("s"),
		metric.WithDescription("Age of the oldest change that a crash would lose."))
	m.stuck, errs[10] = m.meter.Int64ObservableGauge("keepblox.stuck",
		metric.WithDescription("Callbacks and hooks that have been running for over a second."))
	return m, errors.Join(errs[:]...)
}

// watch reports the server's gauges until it stops.
func (m *metrics) watch(s *Server) {
	if m == nil {
		return
	}
	registration, err := m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		health := s.Health()
		o.ObserveInt64(m.profiles, int64(health.Profiles))
		o.ObserveInt64(m.stuck, int64(health.Stuck))
		o.ObserveFloat64(m.exposure, health.Exposure.Seconds())
		return nil
	}, m.profiles, m.stuck, m.exposure)
	if err == nil { // it fails only for another meter's instruments
		s.supervisor.Client().Cleanups.Add(func() { _ = registration.Unregister() })
	}
}

func (m *metrics) observe(event ops.Event) {
	if m == nil {
		return
	}
	key := label{event.Store, event.Err != nil}
	cached, ok := m.labels.Load(key)
	if !ok {
		set := metric.WithAttributeSet(attribute.NewSet(
			attribute.String("store", key.store),
			attribute.Bool("failed", key.failed),
		))
		cached, _ = m.labels.LoadOrStore(key, &labelOptions{[]metric.RecordOption{set}, []metric.AddOption{set}})
	}
	if histogram, timed := m.times[event.Kind]; timed {
		histogram.Record(context.Background(), event.Took.Seconds(), cached.(*labelOptions).record...)
	} else {
		m.counts[event.Kind].Add(context.Background(), 1, cached.(*labelOptions).add...)
	}
}
