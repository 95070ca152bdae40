package opencloud_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
)

var key = services.Key{Store: "Players", Name: "u_1"}

func always(f fault) func(request) fault { return func(request) fault { return f } }

func fails(t *testing.T, err, want error, mentions ...string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) {
		t.Fatalf("got %v; want %v", err, want)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not mention %q", err, text)
		}
	}
}

func TestOpenRefusesBadSettingsAndShowsNoSecret(t *testing.T) {
	good := opencloud.APIKey("hunter2")
	for want, options := range map[string][]opencloud.Option{
		"ROBLOX_API_KEY":    nil,
		"line break":        {opencloud.APIKey("hunter2\r\nX: y")},
		"must be https":     {good, opencloud.BaseURL("http://game.invalid")},
		"with no user":      {good, opencloud.BaseURL("http://me:hunter2@127.0.0.1:0")},
		"RequestsPerMinute": {good, opencloud.RequestsPerMinute(0)},
		"all scopes":        {good, opencloud.Scope("-")},
		"scope is empty":    {good, opencloud.Scope("")},
	} {
		_, err := opencloud.Open(t.Context(), 1, options...)
		fails(t, err, nil, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows a secret: %v", err)
		}
	}
	_, err := opencloud.Open(t.Context(), 0, good)
	fails(t, err, nil, "game.GameId")
}

func TestTheKeyFollowsNoRedirectAndIsInNoError(t *testing.T) {
	cloud, elsewhere := opencloudtest.New(t, variants{}), opencloudtest.New(t, variants{})
	backend := cloud.Open()
	for _, code := range []int{301, 302, 307, 308, 401, 400} {
		cloud.Inject(always(fault{
			Status: code,
			Header: http.Header{"Location": {elsewhere.URL}},
			Body:   "bad key " + opencloudtest.APIKey,
		}))
		_, readErr := backend.Data.Get(t.Context(), key)
		_, writeErr := backend.Data.Put(t.Context(), services.Write{Key: key, Value: []byte(`1`)})
		for _, err := range []error{readErr, writeErr} {
			fails(t, err, nil, fmt.Sprint(code))
			if strings.Contains(fmt.Sprintf("%+v %#v %+v", err, err, backend.Data), opencloudtest.APIKey) {
				t.Errorf("the key is shown: %v", err)
			}
		}
	}
	if got := elsewhere.Requests(); len(got) > 0 {
		t.Errorf("a redirect was followed: %v", got)
	}
}

func TestAFailedReadIsNeverAMissingKeyOrAMissingBeat(t *testing.T) {
	for _, f := range []fault{
		{Drop: true},
		{Status: 204},
		{Status: 404},
		{Status: 404, Body: `{"errors":[{"code":0,"message":"NOT_FOUND"}]}`},
		{Status: 500, Body: `{"code":"NOT_FOUND","message":"404"}`},
		{Status: 400, Body: `{"errors":{"id":["bad"]},"status":400}`},
		{Status: 401},
		{Status: 403},
		{Status: 429},
		{Status: 200},
		{Status: 200, Body: `{}`},
		{Status: 200, Body: `null`},
		{Status: 200, Body: `<html>`},
		{Status: 200, Body: `{"value":1}`},
		{Status: 200, Body: `{"etag":"a"}`},
		{Status: 200, Body: `{"etag":"a","value":1,"users":["groups/x"]}`},
	} {
		virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
			cloud.Inject(always(f))
			backend := cloud.Open()
			if entry, err := backend.Data.Get(t.Context(), key); err == nil {
				t.Errorf("%+v reads as the entry %+v", f, entry)
			}
			if pulse, _, err := backend.Beats.Look(t.Context(), "job", key); err == nil {
				t.Errorf("%+v reads as the pulse %+v", f, pulse)
			}
		})
	}
}

func TestNaNIsAnErrorOrPassesUntouched(t *testing.T) {
	for _, answer := range []status{{}, {HTTP: 400, Code: "INVALID_ARGUMENT"}, {HTTP: 500, Code: "INTERNAL"}} {
		virtually(t, variants{NaN: answer}, func(t *testing.T, cloud *opencloudtest.Server) {
			data := cloud.Open().Data
			cloud.Plant(key.Store, key.Name, `{"x":NaN}`)
			_, err := data.Get(t.Context(), key)
			fails(t, err, nil)
			const wrapped = `[{"m":null,"t":"numeric","v":"nan"},{"base64":"aGk=","m":null,"t":"buffer"},[],{}]`
			cloud.Plant(key.Store, key.Name, wrapped)
			entry, err := data.Get(t.Context(), key)
			must(t, err)
			_, err = data.Put(t.Context(), services.Write{Key: key, If: entry.Version, Value: entry.Value})
			if got := cloud.Stored(key.Store, key.Name).Value; err != nil || string(got) != wrapped {
				t.Errorf("stored %s, %v", got, err)
			}
		})
	}
}

func TestAReadIsTriedAgainAfterAPassingFailureOnly(t *testing.T) {
	for code, want := range map[int]int{
		408: 4,
		429: 4,
		499: 4,
		500: 4,
		502: 4,
		503: 4,
		504: 4,
		400: 1,
		401: 1,
		403: 1,
	} {
		virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
			cloud.Inject(always(fault{Status: code}))
			_, err := cloud.Open().Data.Get(t.Context(), key)
			if got := len(cloud.Requests()); got != want || errors.Is(err, services.ErrRefused) != (want == 1) {
				t.Errorf("%d: %d tries, then %v", code, got, err)
			}
		})
	}
}

// On a socket, because net/http itself repeats some requests on a connection that it has reused.
func TestAWriteWhoseAnswerIsLostIsSentOnceAndPromisesNothing(t *testing.T) {
	for _, f := range []fault{{Drop: true}, {Status: 500}, {Status: 429}, {Status: 200, Body: `{}`}} {
		cloud := opencloudtest.New(t, variants{})
		data := cloud.Open().Data
		version, err := data.Put(t.Context(), services.Write{Key: key, Value: []byte(`1`)})
		must(t, err)
		f.Land = true
		cloud.Inject(always(f))
		_, err = data.Put(t.Context(), services.Write{Key: key, If: version, Value: []byte(`2`)})
		if final(t.Context(), err) || len(cloud.Requests()) != 2 ||
			string(cloud.Stored(key.Store, key.Name).Value) != "2" {
			t.Errorf("%+v: %v after %v", f, err, cloud.Requests())
		}
	}
}

func TestAnIntegerThatWouldBeRoundedIsRefusedWithItsPath(t *testing.T) {
	for _, v := range []variants{{}, {Exponents: true}, {Decimals: true}} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			backend := cloud.Open()
			for _, digits := range []string{
				"9007199254740993",
				"-9007199254740993",
				"1152921504606846976",
				"9223372036854775807",
				"1" + strings.Repeat("0", 400),
			} {
				_, err := backend.Data.Put(t.Context(), services.Write{
					Key:   key,
					Value: []byte(`{"Data":{"pets":[1,{"id":` + digits + `}]}}`),
				})
				fails(t, err, services.ErrRefused, "/Data/pets/1/id")
				_, err = backend.Data.Put(t.Context(), services.Write{
					Key:        key,
					Value:      []byte(`1`),
					Attributes: []byte(`{"a":` + digits + `}`),
				})
				fails(t, err, services.ErrRefused, `"/a" in the attributes`)
			}
			fails(t, backend.Ordered.SetScore(t.Context(), key, 1<<53+1), services.ErrRefused, "9007199254740993")
			if got := cloud.Requests(); len(got) > 0 {
				t.Errorf("sent %v", got)
			}
			// An idle game's floats are spelled as integers up to 1e21.
			const kept = `[5,9007199254740992,9007199254740994,12345678901234567000,1e+300,0.1,"9007199254740993"]`
			_, err := backend.Data.Put(t.Context(), services.Write{Key: key, Value: []byte(kept)})
			must(t, err)
			if entry, err := backend.Data.Get(t.Context(), key); err != nil || string(entry.Value) != kept {
				t.Errorf("%+v: read %s, %v", v, entry.Value, err)
			}
		})
	}
}

func TestAWriteThatRobloxWouldNotTakeIsRefusedAndChangesNothing(t *testing.T) {
	virtually(t, variants{MaxDepth: 3, MeasureEscaped: true}, func(t *testing.T, cloud *opencloudtest.Server) {
		data := cloud.Open().Data
		version, err := data.Put(t.Context(), services.Write{Key: key, Value: []byte(`1`)})
		must(t, err)
		for want, w := range map[string]services.Write{
			"nested":     {Value: []byte(`[[[[1]]]]`)},
			"too large":  {Value: []byte(`"` + strings.Repeat("<", 700_000) + `"`)},
			"UTF-8":      {Value: []byte("\"\xff\"")},
			"valid JSON": {},
			"be sent":    {Value: []byte(`1 2`)},
			"user ids":   {Value: []byte(`2`), UserIDs: []int64{1, 2, 3, 4, 5}},
			"attributes": {Value: []byte(`2`), Attributes: []byte(`{"a":"` + strings.Repeat("x", 300) + `"}`)},
		} {
			for at, on := range map[services.Key]services.Version{key: version, {Store: key.Store, Name: "new"}: ""} {
				w.Key, w.If = at, on
				_, err := data.Put(t.Context(), w)
				fails(t, err, services.ErrRefused, want)
			}
		}
		for _, name := range []string{"", ".", "..", strings.Repeat("k", 51)} {
			_, err := data.Put(t.Context(), services.Write{
				Key:   services.Key{Store: key.Store, Name: name},
				Value: []byte(`2`),
			})
			fails(t, err, services.ErrRefused, "the key")
		}
		page, err := data.List(t.Context(), services.Listing{Store: key.Store, Values: true})
		if err != nil || len(page.Items) != 1 || page.Items[0].Entry.Version != version {
			t.Errorf("the store holds %+v, %v", page, err)
		}
	})
}

func TestNoWriteIsMadeOnAReadWithoutAnEtagOrOnAStaleOne(t *testing.T) {
	for want, v := range map[error]variants{
		services.ErrRefused:  {NoEtags: true},
		services.ErrConflict: {StaleReads: time.Second},
	} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			cloud.Plant(key.Store, key.Name, `1`)
			cloud.Plant(key.Store, key.Name, `2`)
			data := cloud.Open().Data
			entry, err := data.Get(t.Context(), key)
			must(t, err)
			_, err = data.Put(t.Context(), services.Write{Key: key, If: entry.Version, Value: []byte(`3`)})
			fails(t, err, want)
			if string(cloud.Stored(key.Store, key.Name).Value) != "2" {
				t.Error("the write landed")
			}
		})
	}
}

func TestAKeyThatLooksLikeARevisionOrAMethodIsOnlyItself(t *testing.T) {
	for _, v := range []variants{{}, {DecodeFirst: true, RevisionsEverywhere: true}} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			data := cloud.Open().Data
			cloud.Plant("S", "k", `"k"`)
			for _, name := range []string{"k@latest", "k@1", "k:listRevisions", "k:increment"} {
				odd := services.Key{Store: "S", Name: name}
				version, err := data.Put(t.Context(), services.Write{Key: odd, Value: []byte(`1`)})
				must(t, err)
				version, err = data.Put(t.Context(), services.Write{Key: odd, If: version, Value: []byte(`2`)})
				must(t, err)
				if entry, err := data.Get(t.Context(), odd); err != nil || string(entry.Value) != "2" {
					t.Errorf("%s holds %s, %v", name, entry.Value, err)
				}
				if err := data.Delete(t.Context(), odd, version); (err == nil) == (name == "k@latest") {
					t.Errorf("deleting %s: %v", name, err)
				}
			}
			if got := cloud.Stored("S", "k").Value; string(got) != `"k"` {
				t.Errorf("k holds %s", got)
			}
		})
	}
}

func TestRevisionsComeLastFirstAndOutliveADelete(t *testing.T) {
	for _, v := range []variants{{}, {Backwards: true, EmptyPages: true, EtagsApart: true, ShowDeleted: true}} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			const hours = 120
			for hour := range hours {
				time.Sleep(time.Hour)
				cloud.Plant(key.Store, key.Name, `"replaced within the hour"`)
				cloud.Plant(key.Store, key.Name, fmt.Sprint(hour))
			}
			backend := cloud.Open()
			entry, err := backend.Data.Get(t.Context(), key)
			must(t, err)
			must(t, backend.Data.Delete(t.Context(), key, entry.Version))
			all, err := backend.History.Revisions(t.Context(), key, "", 1000)
			if err != nil || len(all) != hours || all[0].Version != entry.Version {
				t.Fatalf("%d revisions, %v", len(all), err)
			}
			some, err := backend.History.Revisions(t.Context(), key, all[9].Version, 3)
			if err != nil || !slices.Equal(some, all[10:13]) {
				t.Errorf("below the tenth: %v, %v", some, err)
			}
			old, err := backend.History.Revision(t.Context(), key, all[hours-1].Version)
			if err != nil || string(old.Value) != "0" {
				t.Errorf("the oldest holds %s, %v", old.Value, err)
			}
			_, err = backend.History.Revisions(t.Context(), key, "gone", 3)
			fails(t, err, services.ErrRefused, "no longer keeps")
		})
	}
}

func TestAListingThatNeverEndsIsAnError(t *testing.T) {
	virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
		cloud.Inject(always(fault{Status: 200, Body: `{"nextPageToken":"again"}`}))
		_, err := cloud.Open().Data.Stores(t.Context())
		fails(t, err, nil, "had not ended")
	})
}

func TestLookReadsTheOriginalsBeat(t *testing.T) {
	virtually(t, variants{Decimals: true}, func(t *testing.T, cloud *opencloudtest.Server) {
		beats := cloud.Open().Beats
		for item, want := range map[string]string{
			`{"n":7,"k":[],"r":[],"s":[],"x":[]}`:                             "",
			`{"n":7,"s":{"Other/u_1":{"q":1},"Players/u_2":{"q":2}}}`:         "",
			`{"n":7,"s":[],"x":{"Players/u_1":{"q":3}}}`:                      `{"q":3}`,
			`{"n":7,"s":{"Players/u_1":{"q":4}},"x":{"Players/u_1":{"q":3}}}`: `{"q":4}`,
		} {
			cloud.SetItem("KB_servers", "job", item)
			pulse, body, err := beats.Look(t.Context(), "job", key)
			if err != nil || string(body) != want ||
				pulse != (services.Pulse{Server: "job", Seq: 7, Interval: 4 * time.Second}) {
				t.Errorf("%s: %+v, %s, %v", item, pulse, body, err)
			}
		}
		if pulse, body, err := beats.Look(t.Context(), "gone", key); err != nil || pulse.Seq != 0 || body != nil {
			t.Errorf("a server without a beat: %+v, %s, %v", pulse, body, err)
		}
		cloud.Deny("memory-store.sorted-map:read")
		_, _, err := beats.Look(t.Context(), "gone", key)
		fails(t, err, services.ErrRefused, "memory-store.sorted-map:read")
	})
}

func TestWhatOpenCloudCannotDoSaysSoWithoutARequest(t *testing.T) {
	virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
		b, ctx := cloud.Open(), t.Context()
		_, beat := b.Beats.Beat(ctx, services.Beat{})
		_, servers := b.Beats.Servers(ctx)
		_, snapshots := b.Beats.Snapshots(ctx, "job")
		_, subscribe := b.Messaging.Subscribe(ctx, "topic", nil)
		_, boards := b.Ordered.Boards(ctx, "")
		for _, err := range []error{
			beat, servers, snapshots, subscribe, boards, b.Beats.Leave(ctx, "job"), b.Beats.Notify(ctx, "job", nil),
			b.Beats.Forget(ctx, "job", key), b.Beats.Retire(ctx, "job", 1),
			b.Messaging.Publish(ctx, "topic", nil), b.History.Purge(ctx, key),
		} {
			fails(t, err, errors.ErrUnsupported)
		}
		if got := cloud.Requests(); len(got) > 0 {
			t.Errorf("sent %v", got)
		}
	})
}

func TestTheLimiterHoldsCallersThatIgnoreTheBudget(t *testing.T) {
	virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
		backend := cloud.Open()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute+time.Millisecond)
		defer cancel()
		var readers sync.WaitGroup
		for range 500 {
			readers.Go(func() {
				if _, err := backend.Data.Get(ctx, key); err != nil && !errors.Is(err, context.DeadlineExceeded) {
					t.Error(err)
				}
			})
		}
		time.Sleep(time.Second)
		reads, writes := backend.Budget.Available(services.DataRead), backend.Budget.Available(services.DataWrite)
		if reads != 0 || writes != 20 {
			t.Errorf("%d reads and %d writes are available", reads, writes)
		}
		readers.Wait()
		if got := len(cloud.Requests()); got != 120 {
			t.Errorf("%d requests in a minute; want the burst of 20 and 100 more", got)
		}
		time.Sleep(15 * time.Second)
		if got := backend.Budget.Available(services.DataRead); got != 20 {
			t.Errorf("%d reads are available after the callers gave up", got)
		}
	})
}

func TestA429StopsItsKindForTheLongestWaitNamed(t *testing.T) {
	virtually(t, variants{}, func(t *testing.T, cloud *opencloudtest.Server) {
		backend := cloud.Open()
		write := func() error {
			_, err := backend.Data.Put(t.Context(), services.Write{Key: key, Value: []byte(`1`)})
			return err
		}
		cloud.Inject(always(fault{
			Status: 429,
			Header: http.Header{"Retry-After": {"5"}, "X-Ratelimit-Reset": {"22, 0"}},
		}))
		fails(t, write(), nil, "429")
		if backend.Budget.Available(services.DataWrite) != 0 || backend.Budget.Available(services.DataRead) == 0 {
			t.Error("writes, and only writes, should be out of budget")
		}
		cloud.Inject(always(fault{Status: 429}))
		fails(t, write(), nil, "429")
		cloud.Inject(nil)
		must(t, write())
		sent := cloud.Requests()
		named, doubled := sent[1].At.Sub(sent[0].At), sent[2].At.Sub(sent[1].At)
		if named < 22*time.Second || doubled < 44*time.Second {
			t.Errorf("waited %v, then %v", named, doubled)
		}
	})
}
