package postgres_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

// historyBytes adds up the rows of the history's tables, uncompressed. As text, a byte takes two digits.
func historyBytes(t *testing.T, url string) (size int) {
	sql(t, url, `SELECT sum((xpath('//n/text()', query_to_xml(
			format('SELECT coalesce(sum(length(t::text)), 0) / 2 AS n FROM keepblox.%I t', tablename), false, true, ''
		)))[1]::text::bigint)::bigint
		FROM pg_tables WHERE schemaname = 'keepblox' AND tablename LIKE 'history%'`, &size)
	return size
}

func TestHistoryKeepsEqualDataOnce(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	fleettest.HistoryIsSmall(t, open(t, url), fleettest.Storage{
		HistoryBytes: func() int { return historyBytes(t, url) },
		PassHour:     func() { sql(t, url, "UPDATE keepblox.records SET written = written - interval '1 hour'") },
	})
}
