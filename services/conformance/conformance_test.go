package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/conformance"
	"github.com/keepblox-go/keepblox/services/memory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func virtualEnv() conformance.Env {
	runtime := &instant{}
	backend := memory.NewWithClock(runtime.Now)
	return conformance.Env{A: backend, B: backend, Prefix: strings.Repeat("p", 30), Runtime: runtime}
}

func run(t *testing.T, env conformance.Env, name string) error {
	checks := conformance.Checks()
	i := slices.IndexFunc(checks, func(c conformance.Check) bool { return strings.HasPrefix(c.Name, name) })
	if i < 0 {
		t.Fatalf("no check is named %q", name)
	}
	return checks[i].Run(t.Context(), env)
}

func TestChecksPassInVirtualTimeAndLeaveNothing(t *testing.T) {
	env := virtualEnv()
	for _, check := range conformance.Checks() {
		err := check.Run(t.Context(), env)
		skips := check.Name == "data/a value over the limit is refused"
		if errors.Is(err, errors.ErrUnsupported) != skips || err != nil && !skips {
			t.Errorf("%s: %v", check.Name, err)
		}
	}
	stores, _ := env.A.Data.Stores(t.Context())
	boards, _ := env.A.Ordered.Boards(t.Context(), "")
	servers, _ := env.A.Beats.Servers(t.Context())
	if len(stores)+len(boards)+len(servers) > 0 {
		t.Errorf("left behind: %q, %q, %v", stores, boards, servers)
	}
}

func TestChecksThatDoNotApplyAreUnsupported(t *testing.T) {
	env := virtualEnv()
	env.A.History, env.A.Traits.Outsider = nil, true
	for _, check := range conformance.Checks() {
		if area, _, _ := strings.Cut(check.Name, "/"); area == "history" || area == "beats" || area == "messaging" {
			if err := check.Run(t.Context(), env); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%s: %v", check.Name, err)
			}
		}
	}
}

// flawed passes every call on to a sound back end, but for one flaw.
type flawed struct {
	services.DataStore
	services.History
	services.Beats
	services.Messaging
	services.OrderedStore
	flaw string
	mu   sync.Mutex
}

func (f *flawed) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	entry, err := f.DataStore.Get(ctx, f.fold(key))
	switch f.flaw {
	case "reads a failure as a missing key":
		err = nil
	case "has no ages":
		entry.Age = 0
	}
	return entry, err
}

func (f *flawed) fold(key services.Key) services.Key {
	if f.flaw == "ignores case" {
		key.Name = strings.ToLower(key.Name)
	}
	return key
}

func (f *flawed) Put(ctx context.Context, w services.Write) (services.Version, error) {
	w.Key = f.fold(w.Key)
	old, _ := f.DataStore.Get(ctx, w.Key)
	switch f.flaw {
	case "ignores the version":
		w.If = old.Version
	case "checks and then writes":
		if old.Version == w.If {
			time.Sleep(20 * time.Millisecond)
			f.mu.Lock()
			defer f.mu.Unlock()
			old, _ = f.DataStore.Get(ctx, w.Key)
			w.If = old.Version
		}
	case "keeps old user ids":
		if w.UserIDs == nil {
			w.UserIDs = old.UserIDs
		}
	case "rounds integers":
		w.Value = bytes.ReplaceAll(w.Value, []byte("9007199254740993"), []byte("9007199254740992"))
	case "drops NUL":
		w.Value = bytes.ReplaceAll(w.Value, []byte(`\u0000`), nil)
	case "cuts at 4 MB":
		w.Value = w.Value[:min(len(w.Value), 4<<20)]
	case "keeps every version":
		w.KeepPrevious = true
	case "keeps no version":
		w.KeepPrevious = false
	case "counts versions from 1 again":
		if w.If != "" {
			w.If = old.Version
		}
		_, err := f.DataStore.Put(ctx, w)
		if w.If == "" {
			return "1", err
		}
		return "2", err
	}
	return f.DataStore.Put(ctx, w)
}

func (f *flawed) Delete(ctx context.Context, key services.Key, version services.Version) error {
	if f.flaw == "deletes any version" || f.flaw == "counts versions from 1 again" {
		old, _ := f.DataStore.Get(ctx, key)
		version = old.Version
	}
	return f.DataStore.Delete(ctx, f.fold(key), version)
}

func (f *flawed) List(ctx context.Context, l services.Listing) (services.Page, error) {
	if f.flaw == "takes % for a wildcard" {
		l.Prefix = strings.TrimSuffix(l.Prefix, "%")
	}
	page, err := f.DataStore.List(ctx, l)
	if f.flaw == "skips a key between pages" && page.Next != "" {
		page.Next += " "
	}
	return page, err
}

func (f *flawed) Purge(ctx context.Context, key services.Key) error {
	if f.flaw == "purges nothing" {
		return nil
	}
	return f.History.Purge(ctx, key)
}

func (f *flawed) Beat(ctx context.Context, b services.Beat) (services.Echo, error) {
	pulse, _, _ := f.Look(ctx, b.Server, services.Key{})
	switch f.flaw {
	case "takes old beats":
		b.Seq = max(b.Seq, pulse.Seq+1)
	case "never loses beats":
		b.Base = min(b.Base, pulse.Seq)
	case "merges on base zero":
		b.Base = pulse.Seq
	case "ignores drops":
		b.Drop = nil
	}
	echo, err := f.Beats.Beat(ctx, b)
	if f.flaw == "repeats notices" {
		for _, notice := range echo.Notices {
			err = errors.Join(err, f.Notify(ctx, b.Server, notice))
		}
	}
	return echo, err
}

func (f *flawed) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	pulse, body, err := f.Beats.Look(ctx, server, key)
	switch f.flaw {
	case "calls the living dead":
		pulse.Lock = services.LockDead
	case "never frees the lock":
		pulse.Lock = services.LockHeld
	}
	return pulse, body, err
}

func (f *flawed) Forget(ctx context.Context, server string, key services.Key) error {
	if f.flaw == "forgets nothing" {
		return nil
	}
	return f.Beats.Forget(ctx, server, key)
}

func (f *flawed) Retire(ctx context.Context, server string, seq uint64) error {
	if f.flaw == "retires newer beats" {
		seq = 1 << 62
	}
	return f.Beats.Retire(ctx, server, seq)
}

func (f *flawed) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if f.flaw == "delivers nothing" {
		topic = "elsewhere"
	}
	cancel, err := f.Messaging.Subscribe(ctx, topic, deliver)
	if f.flaw == "never cancels" {
		cancel = func() {}
	}
	return cancel, err
}

func (f *flawed) SetScore(ctx context.Context, key services.Key, value int64) error {
	if f.flaw == "rounds scores" && value > 1<<53 {
		value &^= 1
	}
	return f.OrderedStore.SetScore(ctx, key, value)
}

func (f *flawed) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	page, err := f.OrderedStore.Rank(ctx, r)
	if s := page.Scores; f.flaw == "swaps ties" && !r.Ascending && len(s) > 1 && s[0].Value == s[1].Value {
		s[0], s[1] = s[1], s[0]
	}
	return page, err
}

func TestChecksCatchFlawedBackends(t *testing.T) {
	for flaw, check := range map[string]string{
		"reads a failure as a missing key": "data/calls honour",
		"has no ages":                      "data/age",
		"ignores case":                     "data/odd names",
		"ignores the version":              "data/a write lands only",
		"checks and then writes":           "data/one of many racing",
		"keeps old user ids":               "data/a write replaces",
		"rounds integers":                  "data/64-bit",
		"drops NUL":                        "data/values keep",
		"cuts at 4 MB":                     "data/the largest",
		"counts versions from 1 again":     "data/versions never",
		"deletes any version":              "data/a delete lands only",
		"takes % for a wildcard":           "list/a prefix",
		"skips a key between pages":        "list/pages",
		"keeps every version":              "history/other versions",
		"keeps no version":                 "history/kept versions",
		"purges nothing":                   "history/purge",
		"takes old beats":                  "beats/an old beat",
		"never loses beats":                "beats/a beat on a missing base",
		"merges on base zero":              "beats/base zero",
		"ignores drops":                    "beats/a beat changes",
		"repeats notices":                  "beats/a notice",
		"calls the living dead":            "beats/leaving",
		"never frees the lock":             "beats/leaving",
		"forgets nothing":                  "beats/a forgotten",
		"retires newer beats":              "beats/retiring",
		"delivers nothing":                 "messaging/every subscriber",
		"never cancels":                    "messaging/cancel",
		"rounds scores":                    "ordered/64-bit",
		"swaps ties":                       "ordered/pages",
	} {
		t.Run(flaw, func(t *testing.T) {
			for _, flaw := range []string{"", flaw} {
				env := virtualEnv()
				if flaw == "checks and then writes" {
					env.Runtime = services.RealRuntime()
				}
				b := env.A
				f := &flawed{
					DataStore:    b.Data,
					History:      b.History,
					Beats:        b.Beats,
					Messaging:    b.Messaging,
					OrderedStore: b.Ordered,
					flaw:         flaw,
				}
				b.Data, b.History, b.Beats, b.Messaging, b.Ordered = f, f, f, f, f
				if err := run(t, env, check); (err != nil) != (flaw != "") || errors.Is(err, errors.ErrUnsupported) {
					t.Errorf("with the flaw %q, the check %q gave %v", flaw, check, err)
				}
			}
		})
	}
}
