package postgres_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/postgres"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testservers.Main(m)) }

var must, eventually = fleettest.Must, fleettest.Eventually

func open(t testing.TB, url string) *services.Backend {
	t.Helper()
	backend, err := postgres.Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

func sql(t testing.TB, url, statements string, into ...any) {
	t.Helper()
	must(t, testservers.SQL(url, statements, into...))
}

func count(t testing.TB, url, from string) (n int) {
	t.Helper()
	sql(t, url, "SELECT count(*) FROM "+from, &n)
	return n
}

func TestConformance(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	conformancetest.Run(t, open(t, url), open(t, url+"&pool_max_conns=1"))
}

func TestConformanceBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := testservers.StartPgBouncer(t, testservers.Database(t)).URL()
	conformancetest.Run(t, open(t, url), open(t, url))
}
