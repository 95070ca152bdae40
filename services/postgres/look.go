package postgres

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/pages"
)

type look struct {
	server string
	key    services.Key
}

// sighting is one row of keepblox.look.
type sighting struct {
	pulse services.Pulse
	again time.Time // when the pulse's Lock will be settled, if it is not
	stamp int64
	pages []pages.Page
}

// sight returns a reader of rows for a statement that is about to be sent.
func (b *beats) sight() pgx.RowToFunc[sighting] {
	witness := b.session.witness
	term, sent := witness.current.Load(), time.Now()
	return func(row pgx.CollectableRow) (s sighting, err error) {
		p := probe{term: term, sent: sent}
		var name []byte
		var age, interval int64
		var data [][]byte
		if err := row.Scan(&name, &s.pulse.Seq, &s.stamp, &age, &interval, &p.left, &p.key, &p.lockedIn, &p.held, &p.judgeHeld, &data); err != nil {
			return s, err
		}
		s.pulse.Server, s.pulse.Age, s.pulse.Interval = string(name), time.Duration(age), time.Duration(interval)
		s.pulse.Lock, s.again = witness.judge(p)
		for _, page := range data {
			s.pages = append(s.pages, pages.Page{Data: page})
		}
		return s, nil
	}
}

func (b *beats) lookAtAll(ctx context.Context, calls []*batch.Call[look, sighting]) error {
	var ids []int64
	for _, call := range calls {
		three := pages.IDs(call.In.key)
		ids = append(ids, three[:]...)
	}
	seen, err := query(ctx, b.shared, b.sight(), "SELECT * FROM keepblox.look($1, $2, $3) WHERE keepblox.beats_are_in($4)",
		texts(calls, func(l *look) string { return l.server }), ids, b.session.key, b.place())
	for i, s := range seen {
		for j := range s.pages {
			s.pages[j].ID = ids[i*len(s.pages)+j]
		}
		calls[i].Out = s
	}
	return err
}

// Look waits out the grace of a lock that has just been freed. That is quicker
// than the caller's next look, and a beat that was on its way lands meanwhile.
func (b *beats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	seen, err := b.looks.Do(ctx, look{server, key})
	for err == nil && !seen.again.IsZero() {
		pause(ctx, time.Until(seen.again))
		seen, err = b.looks.Do(ctx, look{server, key})
	}
	if err != nil {
		return services.Pulse{}, nil, err
	}
	body, err := pages.Find(seen.pages, key)
	return seen.pulse, bytes.Clone(body), err // or it would keep its whole page in memory
}

const allServers = "SELECT * FROM keepblox.look(ARRAY(SELECT name FROM keepblox.servers ORDER BY name), NULL, $1) WHERE seq > 0"

func (b *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	return pulsesOf(inTurn(ctx, b.shared, b.sight(), allServers+" AND keepblox.beats_are_in($2)", b.session.key, b.place()))
}

func (b *beats) Pulses(ctx context.Context) ([]services.Pulse, error) {
	return pulsesOf(inTurn(ctx, b.shared, b.sight(), allServers, b.session.key))
}

func pulsesOf(seen []sighting, err error) (pulses []services.Pulse, _ error) {
	for _, s := range seen {
		pulses = append(pulses, s.pulse)
	}
	return pulses, err
}
