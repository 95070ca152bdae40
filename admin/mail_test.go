package admin_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/sim"
)

func dropping(index int64) func(context.Context, *admin.Client) (admin.Letter, error) {
	return func(ctx context.Context, c *admin.Client) (admin.Letter, error) {
		return c.Drop(ctx, store, "ann", index)
	}
}

// mailed leaves ann online with message 1 stuck, and message 2 handled where only a beat shows it.
func mailed(t *testing.T, w *sim.World) *sim.Server {
	w.Plant(store, "ann", `{"Data":{"Coins":1},"MetaData":{"SessionLoadCount":1},`+
		`"GlobalUpdates":[2,[[1,{"Stuck":1}],[2,{"Coins":100}]]]}`)
	a, o := w.Start("A"), gameOptions()
	handle := o.OnMessage
	o.OnMessage = func(d *player, m keepblox.Message) error {
		w.Inject(sim.Fault{Server: "A", Op: sim.DataStore})
		return handle(d, m)
	}
	must(sim.Load(a, storeOn(a, o), "ann"))
	w.Run(5 * time.Second)
	if strings.Contains(w.Stored(store, "ann").Data, "101") {
		t.Fatal("the message's effect was saved")
	}
	return a
}

func TestADropRespectsUnsavedPlayWhateverCallFails(t *testing.T) {
	sim.Sweep(t, sim.Options{Seed: 3, Model: withLocks()}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
		a := mailed(t, w)
		_, err := operate(w, dropping(2))
		wantError(t, err, keepblox.ErrInUse, "when the player has left")
		a.Crash()
		_, err = operate(w, dropping(2))
		wantError(t, err, admin.ErrNoLetter, "not waiting")

		rule := arm(sim.Fault{Server: "ops"})
		dropped, err := operate(w, dropping(1))
		rule.Clear()
		// A holder whose beats cannot be read is taken for alive.
		if !errors.Is(err, sim.ErrCrashed) && !errors.Is(err, keepblox.ErrInUse) {
			sameJSON(t, "the dropped body", must(dropped, err).Body, `{"Stuck":1}`)
		} else if _, err := operate(w, dropping(1)); !errors.Is(err, admin.ErrNoLetter) {
			check(t, err)
		}
		p := must(operate(w, func(ctx context.Context, c *admin.Client) (admin.Profile, error) {
			return c.Get(ctx, store, "ann")
		}))
		equal(t, "messages left", len(p.Mail), 0)
		equal(t, "coins", finalData(w).Coins, 101)
	})
}

func TestADropLeavesAKeyWhatItWasAndTheBodyInTheHistory(t *testing.T) {
	for _, outsider := range []bool{false, true} {
		ctx, backend := t.Context(), memory.New()
		t.Cleanup(func() { check(t, backend.Close()) })
		if outsider {
			backend.Traits.Outsider, backend.Data = true, hourly{backend.Data}
		}
		s := &site{Client: must(admin.New(backend, admin.Options{Logger: quiet})), t: t, backend: backend}
		s.put(store, "document", record(`{}`, 0))
		for key, data := range map[string]string{"document": `{}`, "new": ``} {
			check(t, s.Send(ctx, store, key, []byte(`{"Stuck":1}`), admin.SendOptions{}))
			must(s.Drop(ctx, store, key, 1))
			check(t, s.Send(ctx, store, key, []byte(`{}`), admin.SendOptions{}))
			p := must(s.Get(ctx, store, key))
			if string(p.Data) != data || p.LoadCount != 0 || len(p.Mail) != 1 || p.Mail[0].Index != 2 {
				t.Errorf("%s is now %s", key, p.Record)
			}
			if !slices.ContainsFunc(must(s.History(ctx, store, key, admin.Query{})).Items, func(r admin.Revision) bool {
				return strings.Contains(string(must(s.Version(ctx, store, key, r.Version)).Record), "Stuck")
			}) {
				t.Errorf("the history of %s lacks the body (outsider: %v)", key, outsider)
			}
		}
	}
}

func TestADroppedEditCountsAsRefused(t *testing.T) {
	s := newSite(t)
	s.put(store, "ann", `{"Data":{"Items":[]},"MetaData":{"SessionLoadCount":1},`+
		`"GlobalUpdates":[1,[[1,{"id":"e1","patch":true},`+
		string(addItem("sword"))+`]],[],[],{"ids":{"recent":["#call:#patch:e1"]}}]}`)
	equal(t, "kind", must(s.Drop(t.Context(), store, "ann", 1)).Kind, admin.EditLetter)
	_, err := s.Edit(t.Context(), store, "ann", addItem("sword"), admin.EditOptions{ID: "e1"})
	wantError(t, err, admin.ErrRefused, "dropped")
}
