package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/clock"
	"github.com/keepblox-go/keepblox/services/internal/pages"
)

// look asks for a server's pulse and the pages that may hold one key's snapshot.
type look struct {
	server string
	key    services.Key
}

// lookResult is one row of keepblox.look_at.
type lookResult struct {
	pulse services.Pulse
	again time.Time // if not zero, the lock is in its grace period, and must be probed again at this time
	stamp int64
	pages []pages.Page
}

// lookScanner returns a scanner for the rows of keepblox.look_at. It notes our lock's term and the
// time, which must be from before the statement, so call it just before sending that.
func (b *beats) lookScanner() pgx.RowToFunc[lookResult] {
	monitor := b.session.monitor
	term, sent := monitor.current.Load(), time.Now()
	return func(row pgx.CollectableRow) (s lookResult, err error) {
		p := probe{term: term, sent: sent}
		var name []byte
		var age, interval int64
		var data [][]byte
		err = row.Scan(&name, &s.pulse.Seq, &s.stamp, &age, &interval,
			&p.left, &p.key, &p.lockedIn, &p.held, &p.ownHeld, &data)
		if err != nil {
			return s, err
		}
		s.pulse.Server, s.pulse.Age, s.pulse.Interval = string(name), time.Duration(age), time.Duration(interval)
		s.pulse.Lock, s.again = monitor.judge(p)
		for _, page := range data {
			s.pages = append(s.pages, pages.Page{Data: page})
		}
		return s, nil
	}
}

// lookAtAll answers a batch of looks with one statement, which returns a row for each, in order.
func (b *beats) lookAtAll(ctx context.Context, calls []*batch.Call[look, lookResult]) error {
	var ids []int64
	for _, call := range calls {
		three := pages.IDs(call.In.key)
		ids = append(ids, three[:]...)
	}
	seen, err := query(ctx, b.shared, b.lookScanner(),
		"SELECT * FROM keepblox.look_at($1, $2, $3) WHERE keepblox.beats_are_in($4)",
		texts(calls, func(l *look) string { return l.server }), ids, b.session.key, b.place())
	for i, s := range seen {
		for j := range s.pages {
			s.pages[j].ID = ids[i*len(s.pages)+j]
		}
		calls[i].Out = s
	}
	return err
}

// Look waits for the grace period of a lock that has just been freed, and then reads again. That
// gives an answer sooner than the caller's next Look would, and lets a beat that was in flight land
// first.
func (b *beats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	seen, err := b.looks.Do(ctx, look{server, key})
	for err == nil && !seen.again.IsZero() {
		_ = clock.Sleep(ctx, time.Until(seen.again)) // if ctx has ended, the next line says so
		seen, err = b.looks.Do(ctx, look{server, key})
	}
	if err != nil {
		return services.Pulse{}, nil, err
	}
	body, err := pages.Find(seen.pages, key)
	return seen.pulse, body, err
}

const allServers = "SELECT * FROM keepblox.look_at(ARRAY(SELECT name FROM keepblox.servers ORDER BY name), NULL, $1) " +
	"WHERE seq > 0"

func (b *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	return pulsesOf(queryLimited(ctx, b.shared, b.lookScanner(),
		allServers+" AND keepblox.beats_are_in($2)", b.session.key, b.place()))
}

func (b *beats) Pulses(ctx context.Context) ([]services.Pulse, error) {
	return pulsesOf(queryLimited(ctx, b.shared, b.lookScanner(), allServers, b.session.key))
}

func pulsesOf(seen []lookResult, err error) (pulses []services.Pulse, _ error) {
	for _, s := range seen {
		pulses = append(pulses, s.pulse)
	}
	return pulses, err
}
