package network

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// LongVisit is the length above which [VisitTimes] counts a visit as long.
const LongVisit = 2 * time.Millisecond

// VisitTimes is what the library has cost the worlds' goroutines.
type VisitTimes struct {
	Count, Long    uint64
	Total, Longest time.Duration
}

const visitMetric = "keepblox.visit.duration"

// visitMeter reads the library's metric of visits.
type visitMeter struct {
	*metric.MeterProvider
	reader *metric.ManualReader
}

func newVisitMeter() visitMeter {
	reader := metric.NewManualReader(metric.WithTemporalitySelector(metric.DeltaTemporalitySelector))
	buckets := metric.AggregationExplicitBucketHistogram{Boundaries: []float64{LongVisit.Seconds()}}
	view := metric.NewView(metric.Instrument{Name: visitMetric}, metric.Stream{Aggregation: buckets})
	return visitMeter{metric.NewMeterProvider(metric.WithReader(reader), metric.WithView(view)), reader}
}

// collect returns the visits since its last call.
func (m visitMeter) collect() VisitTimes {
	var all metricdata.ResourceMetrics
	_ = m.reader.Collect(context.Background(), &all) // after an error it has no visits
	for _, scope := range all.ScopeMetrics {
		for _, found := range scope.Metrics {
			if found.Name == visitMetric {
				point := found.Data.(metricdata.Histogram[float64]).DataPoints[0]
				longest, _ := point.Max.Value()
				return VisitTimes{point.Count, point.BucketCounts[1], seconds(point.Sum), seconds(longest)}
			}
		}
	}
	return VisitTimes{}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
