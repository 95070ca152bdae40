//go:build unix

package torture

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

var soak = flag.Duration("soak", 0, "how long TestSoak plays; give it several of autovacuum's one-minute rounds")

// noise is how much each gauge may rise, beyond a fifth, without that being growth.
// The heap creeps at first, as the 32,768 maps of protoactor's registry come into use.
var noise = map[string]float64{
	"heap KB": 512, "goroutines": 30, "connections": 3, "beat tables KB": 512, "Valkey KB": 256, "Valkey keys": 5,
}

// TestSoak plays without faults and on the default settings. Players who leave
// never return, so that whatever is kept for each key shows as growth.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("pass -soak 10m to run it")
	}
	withAndWithoutValkey(t, keepblox.Config{}, func(t *testing.T, f *fleet) {
		people := &population{fleet: f, newcomers: true, pause: time.Second}
		stopPlay := people.startPlay(60)
		defer stopPlay()
		const samples = 30
		series := map[string][]float64{}
		for range samples {
			time.Sleep(*soak / samples)
			for name, value := range f.gauges() {
				series[name] = append(series[name], value)
			}
		}
		stopPlay()
		for _, name := range slices.Sorted(maps.Keys(series)) {
			t.Logf("%-14s %.0f", name, series[name])
			if grows(series[name], noise[name]) {
				t.Errorf("%s grew", name)
			}
		}
		f.audit(people)
	})
}

// gauges are totals over the fleet.
func (f *fleet) gauges() map[string]float64 {
	g := map[string]float64{}
	for i := range f.hosts {
		answer := f.hosts[i].game.Load().ask(request{Move: measure})
		if answer.Err != "" {
			f.t.Fatal(answer.Err)
		}
		g["heap KB"] += answer.Heap / 1024
		g["goroutines"] += answer.Goroutines
	}
	var connections, tables float64
	f.must(testservers.SQL(f.primary.URL(), `SELECT
		(SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend')::float8,
		(SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'keepblox'::regnamespace
			AND relkind = 'r' AND relname NOT IN ('records', 'history', 'scores'))::float8`, &connections, &tables))
	g["connections"], g["beat tables KB"] = connections, tables/1024
	if f.valkey != nil {
		g["connections"] += f.valkeyFigure(`connected_clients:(\d+)`, "INFO", "clients")
		g["Valkey KB"] = f.valkeyFigure(`used_memory:(\d+)`, "INFO", "memory") / 1024
		g["Valkey keys"] = f.valkeyFigure(`(\d+)`, "DBSIZE")
	}
	return g
}

func (f *fleet) valkeyFigure(pattern string, command ...any) float64 {
	text, err := f.valkey.Do(command...)
	f.must(err)
	figure, err := strconv.ParseFloat(regexp.MustCompile(pattern).FindStringSubmatch(text)[1], 64)
	f.must(err)
	return figure
}

// grows compares the medians of the last two thirds. The first is for pools and tables to fill.
func grows(series []float64, noise float64) bool {
	third := len(series) / 3
	median := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	return median(series[2*third:]) > 1.2*median(series[third:2*third])+noise
}

func TestSoakTellsGrowthFromWarmingUp(t *testing.T) {
	for want, series := range map[string][]float64{
		"false": {10, 50, 90, 100, 140, 100, 105, 100, 150},
		"true":  {100, 120, 140, 160, 180, 200, 220, 240, 260},
	} {
		if got := grows(series, 5); fmt.Sprint(got) != want {
			t.Errorf("grows(%v) is %v", series, got)
		}
	}
}
