package connect_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

func TestOpensPostgresAndRedis(t *testing.T) {
	t.Chdir(t.TempDir())
	database := testservers.StartPostgres(t, "fsync=off").URL()
	address := testservers.StartValkey(t, "--requirepass", "hunter2@").Addr()
	redis := "redis://:hunter2%40@" + address
	if _, err := connect.Open(t.Context(), database, connect.MustExist()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty database, which must have tables: %v", err)
	}
	for _, c := range []struct {
		url   string
		apart bool
	}{
		{database, false},
		{strings.Replace(database, "postgres:", "PostgreSQL:", 1), false},
		{database + "&redis=" + redis, true},
		{strings.Replace(database, "?", "?redis="+url.QueryEscape(redis+"?pool_size=2&db=1")+"&", 1), true},
		{"sqlite:game.db?redis=" + redis, true},
	} {
		backend, err := connect.Open(t.Context(), c.url)
		if err != nil {
			t.Fatalf("%s: %v", c.url, err)
		}
		if err := backend.Close(); err != nil || backend.Traits.BeatsApart != c.apart {
			t.Errorf("%s: BeatsApart is %t; closing gave %v", c.url, backend.Traits.BeatsApart, err)
		}
	}
	for bad, want := range map[string]string{
		database + "&redis=redis://" + address + "?password=a&hunter2=b": "percent-encode",
		database + "&redis=":                                 "redis://",
		database + "&redis=hunter2%":                         "percent-encode",
		database + "&redis=redis://:hunter2@" + address:      "WRONGPASS",
		database + "&redis=redis://:a&hunter2@" + address:    "percent-encode",
		"sqlite:game.db?redis=redis://:a&hunter2@" + address: "percent-encode",
	} {
		_, err := connect.Open(t.Context(), bad)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want %q", bad, err, want)
		}
	}
}

func TestFleetKeepsItsBeatsInOnePlace(t *testing.T) {
	t.Parallel()
	postgres := testservers.StartPostgres(t, "fsync=off")
	for name, database := range map[string]string{
		"sqlite":   "sqlite:" + t.TempDir() + "/game.db?",
		"postgres": postgres.URL() + "&",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := testservers.StartValkey(t).URL(), testservers.StartValkey(t).URL()
			urls := []string{
				database[:len(database)-1],
				database + "redis=" + first,
				database + "redis=" + second,
				database + "redis=" + second + "/1",
			}
			var early []*services.Backend // opened while there was no fleet
			for _, url := range urls {
				backend, err := connect.Open(t.Context(), url)
				fleettest.Must(t, err)
				defer backend.Close()
				early = append(early, backend)
			}
			for i, backend := range early {
				ctx, server := t.Context(), fleettest.NewBeater(t, backend)
				server.Beat()
				fleettest.Must(t, backend.Beats.Leave(ctx, server.Name)) // with a snapshot to recover
				for j, url := range urls {
					late, opening := connect.Open(ctx, url)
					if opening == nil {
						fleettest.Must(t, late.Close())
					}
					_, _, looking := early[j].Beats.Look(ctx, server.Name, services.Key{})
					_, listing := early[j].Beats.Servers(ctx)
					_, beating := early[j].Beats.Beat(ctx, services.Beat{Server: fmt.Sprint(i, j), Seq: 1})
					fleettest.Must(t, errors.Join(
						early[j].Beats.Leave(ctx, fmt.Sprint(i, j)),
						early[j].Beats.Retire(ctx, fmt.Sprint(i, j), 1),
					))
					for call, err := range []error{opening, looking, listing, beating} {
						if (err == nil) != (i == j) ||
							err != nil && !strings.Contains(err.Error(), "keep their beats in") {
							t.Errorf("call %d on %s, in a fleet on %s: %v", call, url, urls[i], err)
						}
					}
				}
				fleettest.Must(t, backend.Beats.Retire(ctx, server.Name, server.Seq))
			}
		})
	}
}
