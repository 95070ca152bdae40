package opencloud_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/conformance"
	"github.com/keepblox-go/keepblox/services/opencloud"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
)

type (
	variants = opencloudtest.Variants
	status   = opencloudtest.Status
	fault    = opencloudtest.Fault
	request  = opencloudtest.Request
)

var unlimited = opencloud.RequestsPerMinute(1 << 30)

func TestMain(m *testing.M) {
	// No test may reach Roblox, even by leaving out an option.
	_ = os.Setenv(opencloud.BaseURLVariable, "http://127.0.0.1:0")
	_ = os.Unsetenv(opencloud.APIKeyVariable)
	goleak.VerifyTestMain(testservers.Main(m))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// virtually runs a test in virtual time, on a server without a socket.
func virtually(t *testing.T, v variants, test func(*testing.T, *opencloudtest.Server)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, opencloudtest.InProcess(t, v)) })
}

// What Open Cloud cannot do. Any other check that says so has failed.
var beyond = []string{
	"beats/", "messaging/", "edits/", "transactions/", "data/64-bit", "ordered/64-bit", "ordered/boards",
	"history/kept", "history/other versions", "history/each hour", "history/purge",
	"history/loads and", "history/play pushes", "history/operators'", "history/no flood", "history/versions",
}

const largest, oversize = "data/the largest", "data/a value over"

func startsWithAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func conform(t *testing.T, a, b *services.Backend, leaveOut ...string) {
	t.Helper()
	history := a.History
	for _, check := range conformance.Checks() {
		if startsWithAny(check.Name, leaveOut) {
			continue
		}
		// With a history, a check that deletes as it goes would stop at Purge.
		a.History = history
		if strings.HasPrefix(check.Name, "list/") {
			a.History = nil
		}
		err := check.Run(t.Context(), conformance.Env{A: a, B: b, Prefix: "scratch", Runtime: services.RealRuntime()})
		expected := startsWithAny(check.Name, beyond)
		if expected && !errors.Is(err, errors.ErrUnsupported) || !expected && err != nil {
			t.Errorf("%s: %v", check.Name, err)
		}
	}
}

func TestConformsOverLoopback(t *testing.T) {
	cloud := opencloudtest.New(t, variants{})
	conform(t, cloud.Open(unlimited), cloud.Open(unlimited), "data/age") // it sleeps; the others run it in virtual time
}

func TestConformsInEveryUndocumentedVariant(t *testing.T) {
	for name, v := range map[string]variants{
		"the likeliest": {},
		"412, other etags, shown deletes, exponents": {
			StaleEtag: status{HTTP: 412}, KeyExists: status{HTTP: 409, Code: "ALREADY_EXISTS"}, EtagsApart: true,
			ShowDeleted: true, DeletedHasEtag: true, Exponents: true, EmptyStores: true,
		},
		"failed precondition, lasting deletes, decimals": {
			StaleEtag: status{HTTP: 400, Code: "FAILED_PRECONDITION"}, DeletedExists: true, DeletedHasEtag: true,
			Decimals: true, Backwards: true, RevisionsEverywhere: true,
		},
		"numeric codes": {NumericCodes: true},
		"a numeric failed precondition, lasting deletes": {
			NumericCodes: true, StaleEtag: status{HTTP: 400, Code: "FAILED_PRECONDITION"}, DeletedExists: true,
			DeletedHasEtag: true,
		},
		"a bare 400, empty pages, sparse answers": {
			StaleEtag: status{HTTP: 400, Code: "INVALID_ARGUMENT"}, EmptyPages: true, Sparse: true, DecodeFirst: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
				conform(t, cloud.Open(), cloud.Open(), largest, oversize)
			})
		})
	}
}

func TestConformanceFindsAServiceThatCannotBeTrusted(t *testing.T) {
	for name, v := range map[string]variants{
		"data/a write lands only on the version it names": {IgnoreEtags: true},
		"data/a write is read at once by another client":  {StaleReads: time.Second},
		"data/odd names stay apart":                       {LoseSlashes: true},
		"data/versions never repeat":                      {DeletedExists: true},
		"data/age counts from the last write":             {NoDate: true},
	} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			checks := conformance.Checks()
			check := checks[slices.IndexFunc(checks, func(c conformance.Check) bool { return c.Name == name })]
			err := check.Run(t.Context(), conformance.Env{
				A:       cloud.Open(),
				B:       cloud.Open(),
				Prefix:  "scratch",
				Runtime: services.RealRuntime(),
			})
			if err == nil || errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%s, on %+v: %v", name, v, err)
			}
		})
	}
}

// The suite expects calls to succeed, and the back end never repeats a write.
// patient stands between them: it repeats a failed call, having asked the server
// whether it landed, and holds the back end's errors to their promises.
type retrying struct {
	services.DataStore
	services.History
	services.OrderedStore
	t    *testing.T
	lost *atomic.Int64
}

func final(ctx context.Context, err error) bool {
	return err == nil || ctx.Err() != nil ||
		errors.Is(err, services.ErrConflict) || errors.Is(err, services.ErrRefused) ||
		errors.Is(err, errors.ErrUnsupported)
}

func retry[R any](ctx context.Context, call func() (R, error)) (R, error) {
	for {
		if result, err := call(); final(ctx, err) {
			return result, err
		}
	}
}

// write reports whether the call landed without saying so.
func (p retrying) write(ctx context.Context, call func(context.Context) error) (unanswered bool, err error) {
	for {
		landed := 0
		err := call(opencloudtest.Witness(ctx, &landed))
		if landed > 1 || err == nil && landed == 0 || err != nil && final(ctx, err) && landed != 0 {
			p.t.Errorf("a call landed %d times and returned %v", landed, err)
		}
		if final(ctx, err) {
			return false, err
		}
		if landed > 0 {
			p.lost.Add(1)
			return true, nil
		}
	}
}

func (p retrying) Put(ctx context.Context, w services.Write) (version services.Version, err error) {
	unanswered, err := p.write(ctx, func(ctx context.Context) (err error) {
		version, err = p.DataStore.Put(ctx, w)
		return err
	})
	if unanswered {
		entry, err := p.Get(ctx, w.Key)
		return entry.Version, err
	}
	return version, err
}

func (p retrying) Delete(ctx context.Context, key services.Key, version services.Version) error {
	_, err := p.write(ctx, func(ctx context.Context) error { return p.DataStore.Delete(ctx, key, version) })
	return err
}

func (p retrying) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return retry(ctx, func() (services.Entry, error) { return p.DataStore.Get(ctx, key) })
}

func (p retrying) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return retry(ctx, func() (services.Page, error) { return p.DataStore.List(ctx, l) })
}

func (p retrying) Stores(ctx context.Context) ([]string, error) {
	return retry(ctx, func() ([]string, error) { return p.DataStore.Stores(ctx) })
}

func (p retrying) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	return retry(ctx, func() ([]services.Revision, error) { return p.History.Revisions(ctx, key, below, limit) })
}

func (p retrying) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	return retry(ctx, func() (services.Entry, error) { return p.History.Revision(ctx, key, version) })
}

func (p retrying) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	return retry(ctx, func() (services.ScorePage, error) { return p.OrderedStore.Rank(ctx, r) })
}

func (p retrying) Score(ctx context.Context, key services.Key) (value int64, found bool, err error) {
	value, err = retry(ctx, func() (value int64, err error) {
		value, found, err = p.OrderedStore.Score(ctx, key)
		return value, err
	})
	return value, found, err
}

func (p retrying) SetScore(ctx context.Context, key services.Key, value int64) error {
	_, err := retry(ctx, func() (bool, error) { return true, p.OrderedStore.SetScore(ctx, key, value) })
	return err
}

func (p retrying) RemoveScore(ctx context.Context, key services.Key) error {
	_, err := retry(ctx, func() (bool, error) { return true, p.OrderedStore.RemoveScore(ctx, key) })
	return err
}

// stormy fails a quarter of all requests, before or after carrying them out.
func stormy(seed uint64) func(request) fault {
	faults := []fault{
		{Status: 429, Body: `{"code":"RESOURCE_EXHAUSTED"}`},
		{Status: 429, Header: http.Header{"Retry-After": {"2"}, "X-Ratelimit-Reset": {"3, 0"}}},
		{Status: 500, Body: `{"code":"INTERNAL","message":"x"}`},
		{Status: 502, Body: "<html>"},
		{Status: 503}, {Status: 504}, {Status: 499}, {Status: 408},
		{Status: 404, Body: `{"errors":[{"code":0,"message":""}]}`},
		{Status: 200, Body: `{"value":`, Land: true},
		{Drop: true}, {Drop: true},
	}
	random := rand.New(rand.NewPCG(seed, 0))
	return func(request) (f fault) {
		if random.IntN(4) == 0 {
			f = faults[random.IntN(len(faults))]
			f.Land = f.Land || random.IntN(2) == 0
		}
		return f
	}
}

func TestConformsUnderThrottlingErrorsEmptyPagesAndLostAnswers(t *testing.T) {
	for seed, v := range []variants{
		{EmptyPages: true},
		{EmptyPages: true, StaleEtag: status{HTTP: 400}, DeletedExists: true, DeletedHasEtag: true},
	} {
		virtually(t, v, func(t *testing.T, cloud *opencloudtest.Server) {
			cloud.Inject(stormy(uint64(seed)))
			var lost atomic.Int64
			open := func() *services.Backend {
				b := cloud.Open()
				p := retrying{DataStore: b.Data, History: b.History, OrderedStore: b.Ordered, t: t, lost: &lost}
				b.Data, b.History, b.Ordered = p, p, p
				return b
			}
			conform(t, open(), open(), largest, oversize)
			if lost.Load() == 0 {
				t.Error("no write lost its answer")
			}
		})
	}
}
