package backends

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/redis"
	"github.com/keepblox-go/keepblox/services/sqlite"
	"github.com/keepblox-go/keepblox/wire"
)

// The full count is -traders 1000 -think 5s.
var (
	traders = flag.Int("traders", 12, "how many players trade and transfer beside an export and a backup")
	think   = flag.Duration("think", time.Millisecond, "the longest pause between one of those players' deals")
)

const purse = 1000

// exported returns each key's record in an export.
func (s *site) exported(operator *admin.Client) map[string]wire.Record {
	s.Helper()
	var file bytes.Buffer
	_, err := operator.Export(ctx, players, &file, admin.ExportOptions{})
	s.must(err)
	records := map[string]wire.Record{}
	for text := range bytes.Lines(file.Bytes()) {
		var line struct {
			Key   string         `json:"key"`
			Value jsontext.Value `json:"value"`
		}
		s.must(json.Unmarshal(text, &line))
		records[line.Key], err = wire.Parse(line.Value)
		s.must(err)
	}
	return records
}

// coinsIn adds up the coins in the data, in waiting mail and in outgoing mail.
func (s *site) coinsIn(records map[string]wire.Record) (total int64) {
	add := func(object []byte) {
		var held gift
		s.must(json.Unmarshal(object, &held))
		total += held.Coins
	}
	for _, r := range records {
		add(r.Data)
		for _, letter := range r.Mail.Letters {
			add(letter.Body)
		}
		for _, parcel := range r.Meta.Own.Outbox {
			add(parcel.Body)
		}
	}
	return total
}

func give(g *game, from *profile, to string, coins int64) error {
	return from.Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
		d.Coins -= coins
		out.Send(g.Store, to, gift{coins})
		return nil
	})
}

// market has every player trade, transfer and play until stop is called. It counts their deals.
func (s *site) market(g *game, profiles []*profile) (deals *atomic.Int64, stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	deals = new(atomic.Int64)
	deal := func(p, other *profile) error {
		coins := 1 + rand.Int64N(9)
		if rand.IntN(2) == 0 {
			return give(g, p, other.Key(), coins)
		}
		return keepblox.Trade(ctx, p, other, func(a, b *Player) error {
			a.Coins -= coins
			b.Coins += coins
			return nil
		})
	}
	for i, p := range profiles {
		running.Go(func() {
			for !stopped.Load() {
				time.Sleep(rand.N(*think))
				err := deal(p, profiles[(i+1+rand.IntN(len(profiles)-1))%len(profiles)])
				if err == nil {
					err = p.Mutate(func(d *Player) { d.Big++ })
				}
				if err != nil && !errors.Is(err, keepblox.ErrBusy) {
					s.Error(err)
					return
				}
				deals.Add(1)
			}
		})
	}
	return deals, func() {
		stopped.Store(true)
		running.Wait()
	}
}

func TestAnExportAndABackupOfARunningGameConserveEveryCoin(t *testing.T) {
	everywhere(t, func(s *site) {
		g, profiles := s.start(quickBeats), make([]*profile, *traders)
		s.together(len(profiles), func(i int) (err error) {
			profiles[i], err = g.Load(ctx, fmt.Sprint("user", i))
			if err != nil {
				return err
			}
			return profiles[i].Purchase(ctx, "start", earn(purse))
		})
		deals, stop := s.market(g, profiles)
		operator, all := s.operator(), int64(purse*len(profiles))
		backup := filepath.Join(s.TempDir(), "backup.db")
		func() {
			defer stop()
			for round := range int64(4) {
				s.eventually("players deal", func() bool { return deals.Load() > (1+round)*int64(len(profiles))/2 })
				same(s, s.coinsIn(s.exported(operator)), all)
			}
			_, err := operator.Backup(ctx, backup, admin.BackupOptions{})
			s.must(err)
		}()

		restored := newSite(s.T, "sqlite", "sqlite:"+backup)
		var inData atomic.Int64
		after := restored.start()
		s.together(len(profiles), func(i int) error {
			// The game that was backed up still runs. This load gives up on any key that seems to be held.
			again, err := after.Load(ctx, profiles[i].Key(), keepblox.IfFree())
			if err == nil {
				inData.Add(again.Data().Coins)
			}
			return err
		})
		same(s, inData.Load(), all)
		s.Log("deals:", deals.Load())
	})
}

// Between the database's instant and the export's reads, the players go on. Their snapshots in Redis
// are then of data that the instant lacks.
func TestAnExportBesideRedisHasNoPlayFromAfterItsInstant(t *testing.T) {
	t.Parallel()
	path, valkey := filepath.Join(t.TempDir(), "game.db"), testservers.StartValkey(t).URL()
	s := newSite(t, "valkey", "sqlite:"+path+"?redis="+valkey)
	g := s.start(quickBeats)
	ann, bob := g.load("ann"), g.load("bob")
	s.must(ann.Update(earn(500)))
	s.must(bob.Update(earn(70)))
	g.holds("ann", 500)
	g.holds("bob", 70)

	database, err := sqlite.Open(ctx, path, sqlite.ForRedis())
	s.must(err)
	open := database.Instant
	database.Instant = func(ctx context.Context) (services.Instant, error) {
		instant, err := open(ctx)
		s.must(give(g, ann, "bob", 200))
		g.holds("bob", 270)
		s.must(bob.Update(earn(1)))
		g.holds("bob", 271)
		return instant, err
	}
	s.backend, err = redis.Open(ctx, valkey, database)
	s.must(err)
	defer s.backend.Close()

	records := s.exported(s.operator())
	for key, coins := range map[string]int64{"ann": 500, "bob": 70} {
		same(s, s.coinsIn(map[string]wire.Record{key: records[key]}), coins)
	}
}
