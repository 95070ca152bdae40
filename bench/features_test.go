//go:build unix

package bench

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkFeatures times every call of the library on the unusual shapes, at a
// large player's size and at ten times that.
func BenchmarkFeatures(b *testing.B) {
	for _, backend := range []struct {
		name string
		url  func(*testing.B) string
	}{{"sqlite", sqliteURL}, {"postgres", postgresURL}} {
		for _, size := range []struct {
			name  string
			bytes int
		}{{"30KB", 30_000}, {"300KB", 300_000}} {
			name := backend.name + "/" + size.name
			b.Run(name+"/town", func(b *testing.B) { benchFeatures(b, backend.url(b), shapes.NewTown(size.bytes)) })
			b.Run(name+"/vault", func(b *testing.B) { benchFeatures(b, backend.url(b), shapes.NewVault(size.bytes)) })
			b.Run(name+"/diary", func(b *testing.B) { benchFeatures(b, backend.url(b), shapes.NewDiary(size.bytes)) })
		}
	}
}

// features is two servers on one database, and a player for each round.
type features[T any, P playable[T]] struct {
	*testing.B
	here, there *keepblox.Store[T]
	profiles    []*keepblox.Profile[T]
	step        int
}

const featureRounds = 40

func (f *features[T, P]) change(d *T) error {
	f.step++
	P(d).Play(f.step)
	return nil
}

// time reports the median of a call. Before each, prepare has its turn.
func (f *features[T, P]) time(name string, call func(i int), prepare ...func(i int)) {
	var took times
	for i := range featureRounds {
		for _, step := range prepare {
			step(i)
		}
		took = append(took, timed(func() { call(i) }))
	}
	reportMillis(f.B, took.at(0.5), name)
}

func (f *features[T, P]) play(i int) {
	check(f.profiles[i].Mutate(func(d *T) { check(f.change(d)) }))
}

func benchFeatures[T any, P playable[T]](b *testing.B, url string, data *T) {
	applied := make(chan struct{}, featureRounds)
	options := keepblox.StoreOptions[T]{
		Template:  *data,
		OnMessage: func(d *T, _ keepblox.Message) error { P(d).Play(0); return nil },
		OnChanged: func(string) { applied <- struct{}{} },
	}
	srv, here := newStore(b, url, options)
	_, there := newStore(b, url, options)
	f := &features[T, P]{B: b, here: here, there: there, profiles: loadAll(here, featureRounds)}

	text := must(json.Marshal(data))
	f.time("json-marshal", func(int) { must(json.Marshal(data)) })
	f.time("json-unmarshal", func(int) { check(json.Unmarshal(text, new(T))) })
	f.timeSession()
	f.timeEconomy(applied)
	f.timeOffline()

	documents := must(keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[T]{Template: *data}))
	f.time("shared-update", func(int) { check(documents.Update(ctx, "owls", f.change)) })
	f.time("shared-read", func(int) { must(documents.Read(ctx, "owls")) })

	nothing := func(keepblox.Fields) error { return nil }
	options.Migrations, options.WriteVersion = []keepblox.Migration{{Up: nothing, Down: nothing}}, new(0)
	_, f.here = newStore(b, url, options)
	f.time("migrating-load", func(i int) { f.profiles[i] = must(f.here.Load(ctx, key(i))) })
	f.time("migrating-save", func(i int) { check(f.profiles[i].Save(ctx)) }, f.play)
	f.timeBeat("migrating-beat-cpu")
}

func (f *features[T, P]) timeSession() {
	f.timeBeat("beat-cpu")
	f.time("update", func(i int) { check(f.profiles[i].Update(f.change)) })
	f.time("data", func(i int) { f.profiles[i].Data() })
	f.time("peek-playing", func(i int) { must(f.there.Peek(ctx, key(i))) })
	f.time("save", func(i int) { check(f.profiles[i].Save(ctx)) }, f.play)
	f.time("hand-over", func(i int) { f.profiles[i] = must(f.there.Load(ctx, key(i))) }, f.play)
	f.time("release", func(i int) { check(f.profiles[i].Release(ctx)) }, f.play)
	f.time("load", func(i int) { f.profiles[i] = must(f.here.Load(ctx, key(i))) })
}

// timeBeat changes every profile once for each beat.
func (f *features[T, P]) timeBeat(name string) {
	const warmUp, beats = 2, 3
	var start time.Duration
	for beat := range warmUp + beats {
		if beat == warmUp {
			start = cpuTime()
		}
		for i := range f.profiles {
			f.play(i)
		}
		time.Sleep(500 * time.Millisecond)
	}
	reportMillis(f.B, (cpuTime()-start)/(beats*featureRounds), name)
}

func (f *features[T, P]) timeEconomy(applied chan struct{}) {
	next := func(i int) int { return (i + 1) % featureRounds }
	// Each of these leaves a write behind it, which the next round must not pay for.
	settle := func(i int) {
		check(f.profiles[i].Save(ctx))
		check(f.profiles[(i+featureRounds-1)%featureRounds].Save(ctx))
	}
	f.time("purchase", func(i int) { check(f.profiles[i].Purchase(ctx, "receipt", f.change)) })
	f.time("mail", func(i int) {
		check(f.there.Send(ctx, key(i), "gift"))
		<-applied
	}, settle)
	f.time("transfer", func(i int) {
		check(f.profiles[i].Transfer(ctx, func(d *T, out keepblox.Outbox) error {
			out.Send(f.here, key(next(i)), "gift")
			return f.change(d)
		}))
		<-applied
	}, settle)
	f.time("trade", func(i int) {
		check(keepblox.Trade(ctx, f.profiles[i], f.profiles[next(i)], func(a, b *T) error {
			check(f.change(a))
			return f.change(b)
		}))
	}, settle)
}

func (f *features[T, P]) timeOffline() {
	for _, p := range f.profiles {
		check(p.Release(ctx))
	}
	f.time("peek", func(i int) { must(f.here.Peek(ctx, key(i))) })
	f.time("edit", func(i int) { check(f.here.Edit(ctx, key(i), f.change)) })
}
