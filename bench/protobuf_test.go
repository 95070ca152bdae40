//go:build unix

package bench

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// BenchmarkProtobuf compares a protobuf profile with what protobuf itself costs, and with a plain struct of the same
// content. Each ratio is our time over theirs, so less is better.
func BenchmarkProtobuf(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"30KB", 30_000}, {"300KB", 300_000}} {
		b.Run("open/"+size.name, func(b *testing.B) { benchProtobuf(b, playOpen, size.bytes) })
		b.Run("opaque/"+size.name, func(b *testing.B) { benchProtobuf(b, playOpaque, size.bytes) })
	}
}

// playerSet is a server's players of one type, with the times of their calls.
type playerSet[T any] struct {
	store                 *keepblox.Store[T]
	profiles              []*keepblox.Profile[T]
	play                  func(*T)
	updates, saves, loads times
	beats                 times
}

const playerSetSize = 32

func newPlayerSet[T any](b *testing.B, template T, play func(*T)) *playerSet[T] {
	_, store := newStore(b, sqliteURL(b), keepblox.StoreOptions[T]{Template: template})
	return &playerSet[T]{store: store, profiles: loadAll(store, playerSetSize), play: play}
}

func (s *playerSet[T]) update(i int) {
	check(s.profiles[i].Update(func(d *T) error {
		s.play(d)
		return nil
	}))
}

func (s *playerSet[T]) timeUpdate(i int) {
	s.updates = append(s.updates, timed(func() { s.update(i) }))
}

func (s *playerSet[T]) timeSave(i int) {
	check(s.profiles[i].Mutate(s.play))
	s.saves = append(s.saves, timed(func() { check(s.profiles[i].Save(ctx)) }))
}

func (s *playerSet[T]) timeLoad(i int) {
	check(s.profiles[i].Release(ctx))
	s.loads = append(s.loads, timed(func() { s.profiles[i] = must(s.store.Load(ctx, key(i))) }))
}

// warmUp makes each profile like one that has been playing: it has been copied and saved before.
func (s *playerSet[T]) warmUp() {
	for range 2 {
		for i, p := range s.profiles {
			s.update(i)
			check(p.Save(ctx))
		}
	}
}

// timeBeats records the processor time of one change and one beat, for each profile.
func (s *playerSet[T]) timeBeats() {
	const beats, heartbeat = 3, 500 * time.Millisecond
	start := cpuTime()
	for range beats {
		for _, p := range s.profiles {
			check(p.Mutate(s.play))
		}
		time.Sleep(heartbeat)
	}
	s.beats = append(s.beats, (cpuTime()-start)/(beats*playerSetSize))
}

func benchProtobuf[M proto.Message](b *testing.B, play func(M), size int) {
	content := newPlainPlayer(size)
	ours := newPlayerSet(b, asMessage[M](content), func(d *M) { play(*d) })
	plain := newPlayerSet(b, *content, playPlain)

	// Protobuf alone gets as many messages as we have profiles, so that it finds no more of them in the cache.
	bare := make([]M, playerSetSize)
	texts := make([][]byte, playerSetSize)
	for i := range bare {
		bare[i] = asMessage[M](content)
	}

	var clones, marshals, unmarshals times
	for range 5 {
		ours.warmUp()
		plain.warmUp()
		for i := range playerSetSize {
			ours.timeUpdate(i)
			clones = append(clones, timed(func() { proto.Clone(bare[i]) }))
		}
		for i := range playerSetSize {
			ours.timeSave(i)
			plain.timeSave(i)
			marshals = append(marshals, timed(func() { texts[i] = must(protojson.Marshal(bare[i])) }))
		}
		for i := range playerSetSize {
			ours.timeLoad(i)
			plain.timeLoad(i)
			into := bare[i].ProtoReflect().New().Interface()
			unmarshals = append(unmarshals, timed(func() { check(protojson.Unmarshal(texts[i], into)) }))
		}
	}
	ours.warmUp()
	plain.warmUp()
	for range 3 {
		ours.timeBeats()
		plain.timeBeats()
	}

	report(b, float64(len(texts[0])), "bytes")
	compare(b, "update", ours.updates, baseline{"clone", clones})
	compare(b, "save", ours.saves, baseline{"marshal", marshals}, baseline{"plain-save", plain.saves})
	compare(b, "load", ours.loads, baseline{"unmarshal", unmarshals}, baseline{"plain-load", plain.loads})
	compare(b, "beat-cpu", ours.beats, baseline{"plain-beat-cpu", plain.beats})
}

type baseline struct {
	name  string
	times times
}

// compare reports each median, and the ratio of ours to the sum of the baselines'.
func compare(b *testing.B, name string, ours times, baselines ...baseline) {
	var sum time.Duration
	for _, base := range baselines {
		reportMillis(b, base.times.at(0.5), base.name)
		sum += base.times.at(0.5)
	}
	reportMillis(b, ours.at(0.5), name)
	report(b, float64(ours.at(0.5))/float64(sum), name+"-ratio")
}

// BenchmarkProtobufKill is the play that a 30 KB protobuf profile loses when its server gets a SIGKILL.
func BenchmarkProtobufKill(b *testing.B) {
	b.Run("open", func(b *testing.B) { benchProtobufKill[*openpb.Player](b, "open") })
	b.Run("opaque", func(b *testing.B) { benchProtobufKill[*opaquepb.Player](b, "opaque") })
}

// earner is a Player in either API. It earns a coin with each step of play.
type earner interface {
	proto.Message
	GetCoins() int64
}

func benchProtobufKill[M earner](b *testing.B, api string) {
	url := sqliteURL(b)
	_, survivor := newStore(b, url, keepblox.StoreOptions[M]{Template: asMessage[M](newPlainPlayer(killedPlayerBytes))})
	var losses times
	for i := range 15 {
		played := playAndKill(b, url, api, key(i))
		kept := must(survivor.Load(ctx, key(i))).Data().GetCoins()
		losses = append(losses, time.Duration(max(0, played-kept))*arena.Tick)
	}
	reportMillis(b, losses.at(0.5), "loss-p50")
	reportMillis(b, losses.at(1), "worst-loss")
}

// playAndKill lets another process play a key for a while, kills it, and returns the steps that it had played.
func playAndKill(b *testing.B, url, api, player string) (played int64) {
	victim := exec.CommandContext(b.Context(), must(os.Executable()))
	victim.Env = append(os.Environ(),
		protobufBackendVariable+"="+url, protobufAPIVariable+"="+api, protobufKeyVariable+"="+player)
	victim.Stderr = os.Stderr
	steps := bufio.NewScanner(must(victim.StdoutPipe()))
	check(victim.Start())
	if !steps.Scan() {
		b.Fatalf("the server never played: %v", victim.Wait())
	}

	// Well over a second of play, or a profile that was never crash-safe would seem to lose less than one.
	time.Sleep(time.Second)
	playAWhile()
	check(victim.Process.Kill())
	for steps.Scan() {
		played = must(strconv.ParseInt(steps.Text(), 10, 64))
	}
	_ = victim.Wait() // it reports the kill
	return played
}
