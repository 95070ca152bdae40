package backends

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

func TestEveryAcknowledgedSaveIsInTheRecord(t *testing.T) {
	everywhere(t, func(s *site) {
		a, b := s.start(), s.start()
		const n = 50
		s.together(n, func(i int) error {
			p, err := a.Load(ctx, fmt.Sprint(i))
			for range 3 {
				if err == nil {
					err = errors.Join(p.Update(earn(int64(i))), p.Save(ctx))
				}
			}
			return err
		})
		operator := s.operator()
		for i := range n {
			stored, err := operator.Get(ctx, players, fmt.Sprint(i))
			s.must(err)
			same(s, stored.Unsaved, false)
			same(s, b.load(fmt.Sprint(i), keepblox.Steal()).Data().Coins, int64(3*i))
		}
	})
}

func TestHandOverCarriesUnsavedPlayAndFreezesTheOldSession(t *testing.T) {
	everywhere(t, func(s *site) {
		games := []*game{s.start(), s.start()}
		old := games[0].load("ana")
		_, err := games[1].Load(ctx, "ana", keepblox.IfFree())
		s.is(err, keepblox.ErrInUse)
		for hop := int64(1); hop <= 4; hop++ {
			s.must(old.Update(earn(1)))
			p := games[hop%2].load("ana")
			same(s, p.Data().Coins, hop)
			same(s, p.Info().LoadCount, hop+1)
			s.is(old.Err(), keepblox.ErrHandedOver)
			s.is(old.Update(earn(100)), keepblox.ErrEnded)
			old = p
		}
	})
}

func TestStealFencesTheOwner(t *testing.T) {
	everywhere(t, func(s *site) {
		old := s.start().load("ana")
		s.must(errors.Join(old.Update(earn(1)), old.Save(ctx)))
		b := s.start()
		p := b.load("ana", keepblox.Steal())
		s.is(errors.Join(old.Update(earn(100)), old.Save(ctx)), keepblox.ErrLost)
		s.must(p.Release(ctx))
		same(s, b.load("ana").Data().Coins, 1)
	})
}

func TestOwnerThatWasCutOffIsFencedAndItsLastBeatIsKept(t *testing.T) {
	everywhere(t, func(s *site) {
		a, b := s.start(quickBeats), s.start(quickBeats)
		old := a.load("ana")
		s.must(old.Update(earn(1)))
		b.holds("ana", 1)
		a.link.cut(true)
		p := b.load("ana")
		same(s, p.Data().Coins, 1)
		s.must(errors.Join(p.Update(earn(10)), p.Save(ctx)))

		a.link.cut(false)
		<-old.Done()
		s.is(old.Update(earn(100)), keepblox.ErrEnded)
		if err := old.Release(ctx); err != nil { // nil says that its data, which the beat held, is stored
			s.is(err, keepblox.ErrLost)
		}
		s.must(p.Release(ctx))
		same(s, a.load("ana").Data().Coins, 11)
	})
}

func TestPlayThatAShutdownCouldNotSaveIsRescued(t *testing.T) {
	everywhere(t, func(s *site) {
		hasty := quickBeats
		hasty.Config.ShutdownDeadline = time.Second
		a, b := s.start(hasty), s.start(quickBeats)
		s.must(a.load("ana").Update(earn(7)))
		a.link.noWrites.Store(true)
		b.holds("ana", 7)
		if a.srv.Shutdown(ctx) == nil {
			s.Fatal("a shutdown that saved nothing reported no error")
		}
		s.awaitRescue("ana")
		same(s, b.load("ana").Data().Coins, 7)
	})
}

// awaitRescue waits until, with nobody loading it, a key is free and its holder is forgotten.
func (s *site) awaitRescue(key string) {
	operator := s.operator()
	s.eventually("the key is rescued", func() bool {
		stored, err := operator.Get(ctx, players, key)
		s.must(err)
		servers, err := s.backend.Beats.Servers(ctx)
		s.must(err)
		return stored.Lock == nil && !stored.Unsaved && len(servers) == 1
	})
}

func TestRollingRestartLosesNoIncrement(t *testing.T) {
	everywhere(t, func(s *site) {
		const counters = 100
		var fleet [3]atomic.Pointer[game]
		for i := range fleet {
			fleet[i].Store(s.start())
		}
		var accepted [counters]atomic.Int64
		var over atomic.Bool
		count := func(i int) error {
			for hop := i; !over.Load(); hop++ {
				p, err := fleet[hop%len(fleet)].Load().Load(ctx, fmt.Sprint(i))
				for err == nil && !over.Load() {
					err = p.Update(earn(1))
					if err == nil {
						accepted[i].Add(1)
						time.Sleep(10 * time.Millisecond)
					}
				}
				if err != nil && !errors.Is(err, keepblox.ErrEnded) && !errors.Is(err, keepblox.ErrClosing) {
					return err
				}
			}
			return nil
		}
		failures := make(chan error, counters)
		defer over.Store(true)
		for i := range counters {
			go func() { failures <- count(i) }()
		}
		for i := range fleet {
			s.eventually("every counter is running", func() bool {
				open := 0
				for j := range fleet {
					for range fleet[j].Load().Profiles() {
						open++
					}
				}
				return open == counters || len(failures) > 0
			})
			s.must(fleet[i].Load().srv.Shutdown(ctx))
			fleet[i].Store(s.start())
		}
		over.Store(true)
		s.together(counters, func(int) error { return <-failures })
		s.together(len(fleet), func(i int) error { return fleet[i].Load().srv.Shutdown(ctx) })
		reader := s.start()
		for i := range counters {
			d, err := reader.Peek(ctx, fmt.Sprint(i))
			s.must(err)
			same(s, d.Coins, accepted[i].Load())
		}
	})
}

type service interface {
	Stop() error
	Start() error
}

func TestOutageOfAnyServiceEndsNoSession(t *testing.T) {
	t.Parallel()
	database, valkey := testservers.StartPostgres(t, "fsync=off"), testservers.StartValkey(t)
	pooler := testservers.StartPgBouncer(t, database.NewDatabase(t))
	for _, c := range []struct {
		name, url string
		down      service
	}{
		{"postgres", database.NewDatabase(t), database},
		{"postgres behind pgbouncer", pooler.URL(), database},
		{"pgbouncer", pooler.URL(), pooler},
		{"postgres beside valkey", database.NewDatabase(t) + "&redis=" + valkey.URL(), database},
		{"valkey", database.NewDatabase(t) + "&redis=" + valkey.URL(), valkey},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, c.name, c.url)
			if c.url == pooler.URL() && c.down == database {
				s.slow("PgBouncer's server_login_retry")
			}
			a, bystander := s.start(quickBeats), s.start(quickBeats)
			p := a.load(c.name)
			s.must(c.down.Stop())
			s.must(p.Update(earn(1)))
			time.Sleep(5 * quickBeats.Config.Heartbeat) // long enough to look dead
			s.must(c.down.Start())

			bystander.holds(c.name, 1)
			s.must(errors.Join(p.Update(earn(1)), p.Save(ctx), p.Err()))
			s.must(bystander.Edit(ctx, c.name, earn(100)))
			s.must(errors.Join(p.Err(), p.Release(ctx)))
			next := bystander.load(c.name)
			same(s, next.Data().Coins, 102)
			same(s, next.Info().LoadCount, 2)
		})
	}
}
