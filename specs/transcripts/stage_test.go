package transcripts

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

var update = flag.Bool("update", false, "write the files in testdata, instead of checking them")

const (
	players = "Players"
	// beat is the time between beats on a database.
	beat = 500 * time.Millisecond
	// moment is ample for a few calls, and far short of a beat.
	moment = 20 * time.Millisecond
)

type player struct {
	Coins int `json:"coins"`
}

// stage is the world of one story.
type stage struct {
	*sim.World
	t     *testing.T
	trace strings.Builder
}

// tell runs a story, and checks its transcript against the file of that name.
func tell(t *testing.T, name string, model sim.Model, story func(*stage)) {
	// Fixed latencies keep chance out of the order in which calls arrive.
	model.Latency = sim.Span{Min: time.Millisecond, Max: time.Millisecond}
	s := &stage{t: t}
	s.World = sim.Test(t, sim.Options{Seed: 1, Model: model, Trace: &s.trace})
	s.Plant("keepblox__stores", players, `{"kind":"profiles"}`) // the store has been opened before
	s.OnCommit(func(c sim.Commit) { s.Logf("%s%s", holdsPrefix, s.describe(c.After)) })
	story(s)

	got, path := transcribe(s.trace.String()), filepath.Join("testdata", name+".txt")
	if *update {
		s.ok(os.WriteFile(path, []byte(got), 0o644))
		return
	}
	file, err := os.ReadFile(path)
	s.ok(err)
	if want := strings.ReplaceAll(string(file), "\r\n", "\n"); got != want {
		t.Errorf("the story no longer matches %s: %s\nIf that is meant, run the test with -update. It now reads:\n\n%s",
			path, firstDifference(got, want), got)
	}
}

// withoutRescuers returns a model on which only a load recovers a dead server's key.
func withoutRescuers(model sim.Model) sim.Model {
	model.Traits.RescueEvery = 0
	return model
}

// describe says what matters of a profile's record or a trade's.
func (s *stage) describe(r sim.Record) string {
	if r.Data == "" {
		for _, state := range []string{"open", "done"} {
			if strings.Contains(r.Raw, `"`+state+`"`) {
				return state
			}
		}
		return cmp.Or(r.Raw, "nothing")
	}
	var d player
	s.ok(r.Decode(&d))
	text := fmt.Sprintf("%d coins, free", d.Coins)
	if r.Holder != "" {
		text = fmt.Sprintf("%d coins, held by %s", d.Coins, r.Holder)
	}
	if r.Requester != "" {
		text += ", asked for by " + r.Requester
	}
	if strings.Contains(r.Raw, `"trade":`) {
		text += ", with a journal"
	}
	return text
}

// say explains what follows.
func (s *stage) say(lines ...string) {
	for _, line := range lines {
		s.Logf("# %s", line)
	}
}

// sayAt is say, for the moment when a call is sent that the fault would hit.
func (s *stage) sayAt(call sim.Fault, lines ...string) {
	call.Effect, call.Times, call.Then = sim.Watch, 1, func() { s.say(lines...) }
	s.Inject(call)
}

// offstage runs a part of the story that the transcript leaves out.
func (s *stage) offstage(part func()) {
	shown := s.trace.String()
	part()
	s.trace.Reset()
	s.trace.WriteString(shown)
}

func (s *stage) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) require(ok bool, format string, args ...any) {
	s.t.Helper()
	if !ok {
		s.t.Fatalf(format+"\n\n%s", append(args, transcribe(s.trace.String()))...)
	}
}

// stored requires a key to hold these coins, and this server's lock or none.
func (s *stage) stored(key string, coins int, holder *server) {
	s.t.Helper()
	want := fmt.Sprintf("%d coins, free", coins)
	if holder != nil {
		want = fmt.Sprintf("%d coins, held by %s", coins, holder.KeepBlox().ID())
	}
	got := s.describe(s.Stored(players, key))
	s.require(got == want, "%s's record has %s, want %s", key, got, want)
}

type server struct {
	*sim.Server
	stage *stage
	store *keepblox.Store[player]
}

// start starts a server on which a new player has 10 coins, and lets its first beat land.
func (s *stage) start(name string) *server {
	inner := s.Start(name)
	options := keepblox.StoreOptions[player]{Template: player{Coins: 10}}
	store, err := keepblox.NewStore(inner.KeepBlox(), players, options)
	s.ok(err)
	s.Run(moment)
	return &server{inner, s, store}
}

// call makes one of the game's calls, and shows its start and its end.
func (s *server) call(name string, fn func(context.Context) error) error {
	return s.Do(func(ctx context.Context) error {
		s.Logf("game: %s", name)
		err := fn(ctx)
		if err == nil {
			s.Logf("game: %s returns", name)
		} else {
			s.Logf("game: %s returns an error", name)
		}
		return err
	})
}

// load loads a profile, and requires it to have these coins.
func (s *server) load(key string, coins int) (p *keepblox.Profile[player]) {
	s.stage.t.Helper()
	var got int
	s.stage.ok(s.call("Load "+key, func(ctx context.Context) (err error) {
		p, err = s.store.Load(ctx, key)
		if err == nil {
			got = p.Data().Coins
		}
		return err
	}))
	s.stage.require(got == coins, "%s loaded with %d coins, want %d", key, got, coins)
	return p
}

// earn changes a profile in memory.
func (s *server) earn(p *keepblox.Profile[player], coins int) {
	s.stage.t.Helper()
	s.stage.ok(s.Do(func(context.Context) error {
		return p.Mutate(func(d *player) {
			d.Coins += coins
			s.Logf("game: Mutate %s to %d coins", p.Key(), d.Coins)
		})
	}))
}
