package backends

import (
	"errors"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

// A commit that stops waiting for its standby can be read, and is gone after a failover.
func TestNoCallIsAcknowledgedBeforeTheStandbyHasIt(t *testing.T) {
	t.Parallel()
	primary := testservers.StartPostgres(t, "fsync=off")
	standby, proxy := primary.StartStandby(t), testservers.StartProxy(t, primary.URL())
	s := newSite(t, "postgres", proxy.URL())
	a := s.start()
	bank, err := keepblox.NewShared(a.srv, players+"Bank", keepblox.SharedOptions[Player]{})
	s.must(err)
	saver, buyer := a.load("saver"), a.load("buyer")
	calls := []func() error{
		func() error { _, err := a.Load(ctx, "loaded"); return err },
		func() error { return a.Send(ctx, "mailed", gift{1}) },
		func() error { return a.Edit(ctx, "edited", earn(1), keepblox.Create()) },
		func() error { return bank.Update(ctx, "guild", earn(1)) },
		func() error { return errors.Join(saver.Update(earn(1)), saver.Save(ctx)) },
		func() error { return buyer.Purchase(ctx, "receipt", earn(1)) },
	}

	s.must(standby.Stop())
	early, results := make(chan int, len(calls)), make(chan error, len(calls))
	for i, call := range calls {
		go func() {
			err := call()
			early <- i
			results <- err
		}()
	}
	for range 8 { // each round frees the commits that wait, and lets the next ones in
		time.Sleep(250 * time.Millisecond)
		s.must(primary.TerminateConnections())
	}
	for len(early) > 0 {
		s.Errorf("call %d returned while the standby was away", <-early)
	}
	s.must(errors.Join(primary.Kill(), standby.Start(), standby.Promote()))
	proxy.Retarget(standby.Addr())
	s.together(len(calls), func(int) error { return <-results })

	b := s.start()
	same(s, b.load("loaded", keepblox.Steal()).Info().LoadCount, 2)
	for _, key := range []string{"mailed", "edited", "saver", "buyer"} {
		same(s, b.load(key).Data().Coins, 1)
	}
	guild, err := bank.Read(ctx, "guild")
	s.must(err)
	same(s, guild.Coins, 1)
}
