package opencloud_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
)

type player struct {
	Coins int      `json:"coins"`
	Pets  []string `json:"pets,omitempty"`
	Guild int64    `json:"guild,omitzero"`
}

type gift struct {
	Coins int `json:"gift"`
}

// record is what a Roblox server sees of a profile, read without the library's code.
type record struct {
	Data player `json:"Data"`
	Meta struct {
		Holder  []jsontext.Value `json:"ActiveSession,omitzero"`
		Asker   []jsontext.Value `json:"ForceLoadSession,omitzero"`
		Count   int              `json:"SessionLoadCount"`
		Updated int64            `json:"LastUpdate"`
		Rest    jsontext.Value   `json:",embed"`
	} `json:"MetaData"`
	Mail []jsontext.Value `json:"GlobalUpdates"`
	Rest jsontext.Value   `json:",embed"`
}

// game is a live experience with one player, and a Go service beside it.
type game struct {
	*opencloudtest.Server
	t       *testing.T
	backend *services.Backend
	server  *keepblox.Server
	players *keepblox.Store[player]
	// Roblox's servers run until the test ends.
	running sync.WaitGroup
}

func beside(t *testing.T, v variants, test func(*testing.T, *game)) {
	t.Helper()
	virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
		g := &game{Server: cloud, t: t, backend: cloud.Open()}
		var err error
		g.server, err = keepblox.NewServer(g.backend, keepblox.ServerOptions{
			Name:   "go",
			Logger: slog.New(slog.DiscardHandler),
		})
		must(t, err)
		g.players, err = keepblox.NewStore(g.server, key.Store, keepblox.StoreOptions[player]{
			OnMessage: func(d *player, m keepblox.Message) error {
				var body gift
				err := m.Decode(&body)
				d.Coins += body.Coins
				return err
			},
		})
		must(t, err)
		t.Cleanup(func() {
			g.running.Wait()
			_ = g.backend.Close()
			time.Sleep(time.Minute) // the actor system's own timers run out
		})
		test(t, g)
	})
}

const (
	free             = ``
	profileStoreLock = `"ActiveSession":[101,"job-A","GUID-A"],`
	keepBloxLock     = profileStoreLock + `"KeepBlox":{"lease":9,"owner":"GUID-A","memory":true,"snap":14},`
)

func (g *game) plant(lock string) {
	g.Update(key.Store, key.Name, func(e *opencloudtest.Entry) {
		e.Users, e.Attributes = []string{"users/77"}, jsontext.Value(`{"region":"eu"}`)
		e.Value = fmt.Appendf(nil, `{"Data":{"coins":5,"pets":["cat","owl"]},`+
			`"MetaData":{%s"SessionLoadCount":3,"LastUpdate":%d,"MetaTags":[]},`+
			`"GlobalUpdates":[0,[]],"RobloxMetaData":[],"UserIds":[],"WasOverwritten":false}`, lock, time.Now().Unix())
	})
}

func (g *game) record() (r record) {
	g.t.Helper()
	must(g.t, json.Unmarshal(g.Stored(key.Store, key.Name).Value, &r))
	return r
}

// change is a Roblox server's UpdateAsync.
func (g *game) change(transform func(*record)) {
	g.Update(key.Store, key.Name, func(e *opencloudtest.Entry) {
		var r record
		err := json.Unmarshal(e.Value, &r)
		transform(&r)
		if err == nil {
			e.Value, err = json.Marshal(r)
		}
		if err != nil {
			g.t.Error(err)
		}
	})
}

func (g *game) every(period time.Duration, step func()) {
	g.running.Go(func() {
		for {
			select {
			case <-time.After(period):
				step()
			case <-g.t.Context().Done():
				return
			}
		}
	})
}

// autosave plays an owner that earns a coin between saves, and leaves at a save that finds a request.
func (g *game) autosave(period time.Duration) {
	g.every(period, func() {
		g.change(func(r *record) {
			if r.heldBy("job-A") {
				r.Data.Coins++
				r.Meta.Updated = time.Now().Unix()
				if r.Meta.Asker != nil {
					r.Meta.Holder = nil
				}
			}
		})
	})
}

func (r record) heldBy(server string) bool {
	return r.Meta.Holder != nil && strings.HasPrefix(string(r.Meta.Holder[1]), `"`+server)
}

// beat keeps a KeepBlox owner alive.
func (g *game) beat(snapshots string) {
	n := 0
	beat := func() {
		n++
		g.SetItem("KB_servers", "job-A", fmt.Sprintf(`{"n":%d,"k":{"Players":%d},"r":[],%s}`, n, n, snapshots))
	}
	beat()
	g.every(4*time.Second, beat)
}

func (g *game) load() *keepblox.Profile[player] {
	g.t.Helper()
	p, err := g.players.Load(g.t.Context(), key.Name)
	must(g.t, err)
	return p
}

func (g *game) count(method string) (n int) {
	for _, r := range g.Requests() {
		if r.Method == method && !strings.Contains(r.Path, "memory-store") {
			n++
		}
	}
	return n
}

func (g *game) keptItsTags() {
	g.t.Helper()
	e := g.Stored(key.Store, key.Name)
	if fmt.Sprint(e.Users) != "[users/77]" || string(e.Attributes) != `{"region":"eu"}` {
		g.t.Errorf("the key's user ids are %v and its attributes %s", e.Users, e.Attributes)
	}
}
