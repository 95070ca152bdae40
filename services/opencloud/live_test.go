package opencloud_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
)

const (
	noSnapshots   = `"s":[],"x":[]`
	wholeSnapshot = `"s":{"Players/u_1":{"c":3,"q":15,"v":0,"d":{"coins":41},"rc":["p-1"],"m":[]}},"x":[]`
	editSnapshot  = `"s":[],"x":{"Players/u_1":{"c":3,"q":15,"v":0,"b":"b60123a820245d46",` +
		`"p":[{"k":["coins"],"v":41}],"rc":["p-1"],"m":[]}}`
)

func earn(d *player) { d.Coins += 100 }

func TestALoadWaitsForALiveOwnersNextSaveAndNeverSteals(t *testing.T) {
	for _, lock := range []string{profileStoreLock, keepBloxLock} {
		beside(t, variants{}, func(t *testing.T, g *game) {
			g.plant(lock)
			g.beat(noSnapshots)
			g.autosave(300 * time.Second)
			if d := g.load().Data(); d.Coins != 6 {
				t.Errorf("loaded %+v, not the owner's last save", d)
			}
			// The writes are the request and the claim.
			if reads, writes := g.count("GET"), g.count("PATCH"); reads > 100 || writes != 2 {
				t.Errorf("waiting took %d reads and %d writes", reads, writes)
			}
			g.keptItsTags()
		})
	}
}

func TestALoadThatGivesUpWithdrawsItsRequest(t *testing.T) {
	for _, patience := range []time.Duration{100 * time.Second, time.Hour} {
		beside(t, variants{}, func(t *testing.T, g *game) {
			g.plant(profileStoreLock)
			asked := make(chan bool, 1)
			time.AfterFunc(time.Minute, func() { asked <- g.record().Meta.Asker != nil })
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := g.players.Load(ctx, key.Name)
			fails(t, err, keepblox.ErrTimeout)
			must(t, g.server.Shutdown(t.Context()))
			if r := g.record(); !<-asked || r.Meta.Asker != nil || !r.heldBy("job-A") || r.Meta.Count != 3 {
				t.Errorf("left %s", g.Stored(key.Store, key.Name).Value)
			}
		})
	}
}

func TestAProfileStoreLockIsTakenOnceItIsStale(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(profileStoreLock)
		time.Sleep(631 * time.Second)
		if p := g.load(); p.Data().Coins != 5 || p.Info().LoadCount != 4 {
			t.Errorf("loaded %+v, %+v", p.Data(), p.Info())
		}
	})
}

func TestAProfileServiceRecordLoadsFromItsScope(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(free)
		scoped := g.Open(opencloud.Scope("v2"))
		_, err := scoped.Data.Put(t.Context(), services.Write{Key: key, Value: fmt.Appendf(nil,
			`{"Data":{"coins":8},"MetaData":{"ActiveSession":[101,"job-A"],"SessionLoadCount":3,`+
				`"LastUpdate":%d},"GlobalUpdates":[0,[]]}`, time.Now().Unix())})
		must(t, err)
		server, err := keepblox.NewServer(scoped, keepblox.ServerOptions{})
		must(t, err)
		players, err := keepblox.NewStore(server, key.Store, keepblox.StoreOptions[player]{})
		must(t, err)
		_, err = players.Load(t.Context(), key.Name, keepblox.IfFree())
		fails(t, err, keepblox.ErrInUse)
		time.Sleep(631 * time.Second)
		p, err := players.Load(t.Context(), key.Name)
		must(t, err)
		if p.Data().Coins != 8 || g.record().Meta.Count != 3 {
			t.Errorf("loaded %+v; the global scope holds %+v", p.Data(), g.record())
		}
	})
}

func TestAHeldKeyIsPolledAndHandedOverBeforeProfileStoreWouldSteal(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(free)
		p := g.load()
		time.Sleep(95 * time.Second)
		must(t, p.Mutate(earn))
		g.change(func(r *record) { r.Meta.Asker = []jsontext.Value{[]byte(`101`), []byte(`"job-B"`)} })
		time.Sleep(11 * time.Second)
		if r := g.record(); r.Meta.Holder != nil || r.Data.Coins != 105 || !errors.Is(p.Err(), keepblox.ErrHandedOver) {
			t.Errorf("%v, with %s", p.Err(), g.Stored(key.Store, key.Name).Value)
		}
		g.keptItsTags()
	})
}

func TestAHeldKeyIsSavedSoonAsNoBeatCoversIt(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		p := g.load()
		for round := 1; round <= 3; round++ {
			must(t, p.Mutate(earn))
			time.Sleep(11 * time.Second)
			if r := g.record(); r.Data.Coins != 100*round || !r.heldBy("go") {
				t.Fatalf("stored %s", g.Stored(key.Store, key.Name).Value)
			}
		}
	})
}

func TestADeadKeepBloxServersSnapshotIsRecovered(t *testing.T) {
	for _, snapshots := range []string{wholeSnapshot, editSnapshot} {
		beside(t, variants{Exponents: true}, func(t *testing.T, g *game) {
			g.plant(keepBloxLock)
			g.SetItem("KB_servers", "job-A", `{"n":212,"k":{"Players":431},"r":[],`+snapshots+`}`)
			if d, err := g.players.Peek(t.Context(), key.Name); err != nil || d.Coins != 41 || g.count("PATCH") != 0 {
				t.Errorf("peeked at %+v, %v", d, err)
			}
			p := g.load()
			if r := g.record(); r.Data.Coins != 41 || r.Meta.Count != 4 {
				t.Errorf("the claim stored %s", g.Stored(key.Store, key.Name).Value)
			}
			must(t, p.Purchase(t.Context(), "p-1", func(*player) error { return errors.New("granted twice") }))
		})
	}
}

func TestWithoutTheMemoryStorePermissionALiveOwnerIsNotTakenForDead(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.Deny("memory-store.sorted-map:read")
		g.plant(keepBloxLock)
		g.autosave(300 * time.Second)
		_, err := g.players.Peek(t.Context(), key.Name)
		fails(t, err, services.ErrRefused, "memory-store.sorted-map:read")
		if d := g.load().Data(); d.Coins != 6 {
			t.Errorf("loaded %+v, not the owner's last save", d)
		}
	})
}

func TestMailAndEditsLeaveALiveOwnerAlone(t *testing.T) {
	for _, lock := range []string{profileStoreLock, keepBloxLock} {
		beside(t, variants{}, func(t *testing.T, g *game) {
			g.plant(lock)
			g.beat(wholeSnapshot)
			must(t, g.players.Send(t.Context(), key.Name, gift{10}))
			fails(t, g.players.Edit(t.Context(), key.Name, func(*player) error { return nil }), keepblox.ErrInUse)
			r := g.record()
			if !r.heldBy("job-A") || r.Meta.Asker != nil || r.Meta.Count != 3 || r.Data.Coins != 5 ||
				!strings.Contains(string(r.Mail[1]), `{"gift":10}`) {
				t.Errorf("stored %s", g.Stored(key.Store, key.Name).Value)
			}
			g.keptItsTags()
		})
	}
}

func TestMailEditsAndSessionsEachCountOnceInAStorm(t *testing.T) {
	for seed := range uint64(5) {
		beside(t, variants{StaleEtag: status{HTTP: []int{409, 412, 400}[seed%3]}}, func(t *testing.T, g *game) {
			g.plant(free)
			g.Inject(stormy(seed))
			const rounds = 6
			for round := range rounds {
				must(t, g.players.Send(t.Context(), key.Name, gift{1000}))
				must(t, g.players.Edit(t.Context(), key.Name, func(d *player) error {
					d.Coins += 10
					return nil
				}))
				p := g.load()
				must(t, p.Mutate(earn))
				if err := p.Release(t.Context()); err != nil && !errors.Is(err, keepblox.ErrUnknownOutcome) {
					t.Fatalf("round %d: %v", round, err)
				}
				<-p.Done()
			}
			if r := g.record(); r.Data.Coins != 5+1110*rounds || r.Meta.Holder != nil {
				t.Errorf("seed %d stored %s", seed, g.Stored(key.Store, key.Name).Value)
			}
			g.keptItsTags()
		})
	}
}

func TestAKeyWithoutAPermissionFailsAtOnceAndNamesIt(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(free)
		g.Deny("universe-datastores.objects:update")
		err := g.players.Send(t.Context(), key.Name, gift{1})
		fails(t, err, services.ErrRefused, "objects:update")
		sent := slices.DeleteFunc(g.Requests(), func(r opencloudtest.Request) bool {
			return r.Method == http.MethodGet || !strings.HasSuffix(r.Path, "/"+key.Name)
		})
		if errors.Is(err, keepblox.ErrUnknownOutcome) || len(sent) != 1 {
			t.Errorf("%v after %v", err, sent)
		}
	})
}

func TestAKeyThatLapsesDuringASessionLosesNothing(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		p := g.load()
		g.Inject(always(fault{Status: 401}))
		time.Sleep(15 * time.Second)
		must(t, p.Mutate(earn))
		time.AfterFunc(20*time.Second, func() { g.Inject(nil) })
		must(t, p.Release(t.Context()))
		if r := g.record(); r.Data.Coins != 100 || r.Meta.Holder != nil {
			t.Errorf("stored %s", g.Stored(key.Store, key.Name).Value)
		}
	})
}

func TestASaveThatRobloxWouldRoundFailsWithThePath(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(free)
		p := g.load()
		must(t, p.Mutate(func(d *player) { d.Guild = 1<<53 + 1 }))
		fails(t, p.Save(t.Context()), services.ErrRefused, "/Data/guild")
		must(t, p.Mutate(func(d *player) { d.Guild = 7 }))
		must(t, p.Release(t.Context()))
		if got := fmt.Sprint(g.record().Data); got != "{5 [cat owl] 7}" {
			t.Errorf("stored %s", got)
		}
	})
}

func TestASessionOutlivesAPollThatIsRefused(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		p := g.load()
		g.Inject(always(fault{Status: 400}))
		time.Sleep(10*time.Second + time.Millisecond)
		g.Inject(nil)
		must(t, p.Mutate(earn))
		must(t, p.Release(t.Context()))
		if g.record().Data.Coins != 100 {
			t.Errorf("stored %s", g.Stored(key.Store, key.Name).Value)
		}
	})
}
