package redis

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// beats keeps snapshots until they are retired, whatever a beat's TTL says.
type beats struct {
	shared, own lane
	place       place
	anchors     *anchors
	mirror      pages.Mirror
}

func (b *beats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	b.anchors.checkLock(beat.Interval)
	store := &pageStore{lane: b.own}
	echo, err := b.mirror.Beat(ctx, store, beat)
	switch {
	case errors.Is(err, rules.ErrLeft):
		b.mirror.Drop(beat.Server)
	case errors.Is(err, services.ErrBeatsLost):
	case err != nil:
		b.anchors.renew(beat) // the database must go on knowing that we live
	case store.landed:
		if store.first {
			b.anchors.drop(beat.Server) // it may have been retired there too
		}
		echo.Interrupted, err = b.anchors.confirm(ctx, beat)
	}
	return echo, err
}

func (b *beats) Leave(ctx context.Context, server string) error {
	b.mirror.Drop(server)
	b.anchors.drop(server)
	if err := b.place.primary.Leave(ctx, server); err != nil {
		return err
	}
	_, err := b.own.run(ctx, leaveScript, server)
	return err
}

// sighting is what Redis holds of a server.
type sighting struct {
	pulse services.Pulse
	stamp string
	pages []pages.Page
}

// number reads a field that a script of ours wrote. A missing one is zero.
func number(field string) int64 {
	n, _ := strconv.ParseInt(field, 10, 64)
	return n
}

func headOf(seq, stamp string) pages.Head {
	n, _ := strconv.ParseUint(seq, 10, 64)
	return pages.Head{Seq: n, Stamp: number(stamp)}
}

func (b *beats) look(ctx context.Context, server string, key *services.Key) (sighting, error) {
	var s sighting
	var ids []any
	if key != nil {
		for _, id := range pages.IDs(*key) {
			ids, s.pages = append(ids, id), append(s.pages, pages.Page{ID: id})
		}
	}
	fields, err := b.shared.run(ctx, lookScript, server, ids...)
	if err != nil {
		return s, err
	}
	s.stamp = fields[1]
	s.pulse = services.Pulse{Server: server, Seq: headOf(fields[0], s.stamp).Seq, Interval: time.Duration(number(fields[2]))}
	if s.pulse.Seq > 0 {
		s.pulse.Age = rules.Age(time.UnixMicro(number(fields[3])), time.UnixMicro(number(fields[4])))
	}
	for i := range s.pages {
		s.pages[i].Data = []byte(fields[5+i])
	}
	return s, nil
}

// with adds what the database knows: the lock, and any later sign of life.
func (s sighting) with(anchor services.Pulse) services.Pulse {
	if s.pulse.Lock = anchor.Lock; anchor.Seq > 0 {
		s.pulse.Age = min(s.pulse.Age, anchor.Age)
	}
	return s.pulse
}

// Look asks the database first, so that with a freed lock comes the last beat.
func (b *beats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	var anchor services.Pulse
	err := b.place.follow(ctx, func() (err error) {
		anchor, _, err = b.place.primary.Look(ctx, server, key)
		return err
	})
	if err != nil {
		return services.Pulse{}, nil, err
	}
	seen, err := b.look(ctx, server, &key)
	if err != nil {
		return services.Pulse{}, nil, err
	}
	body, err := pages.Find(seen.pages, key)
	return seen.with(anchor), bytes.Clone(body), err // or it would keep its whole page in memory
}

// Servers lists a server whose beat Redis has lost too, so that it is retired in the end.
func (b *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	pulses, err := b.place.servers(ctx)
	if err != nil {
		return nil, err
	}
	var lookers errgroup.Group
	lookers.SetLimit(256)
	for i, anchor := range pulses {
		lookers.Go(func() error {
			seen, err := b.look(ctx, anchor.Server, nil)
			if seen.pulse.Seq >= anchor.Seq {
				pulses[i] = seen.with(anchor)
			}
			return err
		})
	}
	if err := lookers.Wait(); err != nil {
		return nil, err
	}
	return pulses, nil
}

func (b *beats) Snapshots(ctx context.Context, server string) ([]services.Snapshot, error) {
	_, all, err := (&pageStore{lane: b.shared}).Read(ctx, server)
	if err != nil {
		return nil, err
	}
	return pages.Unpack(all)
}

func (b *beats) Notify(ctx context.Context, server string, notice []byte) error {
	if err := rules.CheckNotice(notice); err != nil {
		return err
	}
	_, err := b.shared.run(ctx, notifyScript, server, notice, rules.WaitingNotices)
	return err
}

func (b *beats) Forget(ctx context.Context, server string, key services.Key) error {
	for {
		seen, err := b.look(ctx, server, &key)
		if err != nil {
			return err
		}
		page, found, err := pages.Without(seen.pages, key)
		if !found || err != nil {
			return err
		}
		if landed, err := b.shared.run(ctx, replaceScript, server, seen.stamp, pages.NewStamp(), page.ID, page.Data); len(landed) > 0 || err != nil {
			return err
		}
	}
}

// Retire takes the server off the database's list last, so a failure leaves nothing behind unlisted.
func (b *beats) Retire(ctx context.Context, server string, seq uint64) error {
	if retired, err := b.shared.run(ctx, retireScript, server, digits(seq)); len(retired) == 0 {
		return err
	}
	b.mirror.Drop(server)
	return b.place.primary.Retire(ctx, server, seq)
}

// pageStore is the mirror's way to Redis, for one beat.
type pageStore struct {
	lane          lane
	landed, first bool
}

func (p *pageStore) Write(ctx context.Context, u *pages.Update) (found pages.Head, echo services.Echo, err error) {
	on := ""
	if u.Beat.Base > 0 {
		on = strconv.FormatInt(u.On, 10)
	}
	args := []any{digits(u.Beat.Seq), on, u.Stamp, int64(u.Beat.Interval)}
	for _, page := range u.Changed {
		args = append(args, page.ID, page.Data)
	}
	fields, err := p.lane.run(ctx, beatScript, u.Beat.Server, args...)
	if err != nil {
		return found, echo, err
	}
	if found = headOf(fields[0], fields[1]); fields[2] == "1" && u.Beat.Seq > found.Seq {
		return found, echo, rules.ErrLeft
	}
	p.landed, p.first = u.Lands(found), found.Seq == 0
	for _, notice := range fields[3:] {
		echo.Notices = append(echo.Notices, []byte(notice))
	}
	return found, echo, nil
}

func (p *pageStore) Read(ctx context.Context, server string) (_ pages.Head, all []pages.Page, _ error) {
	fields, err := p.lane.run(ctx, readScript, server)
	head := map[string]string{}
	for pair := range slices.Chunk(fields, 2) {
		if id, err := strconv.ParseInt(pair[0], 10, 64); err == nil {
			all = append(all, pages.Page{ID: id, Data: []byte(pair[1])})
		} else {
			head[pair[0]] = pair[1]
		}
	}
	slices.SortFunc(all, func(a, b pages.Page) int { return cmp.Compare(a.ID, b.ID) })
	return headOf(head["seq"], head["stamp"]), all, err
}
