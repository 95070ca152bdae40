package redis

import (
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

// beats implements [services.Beats] on Redis and the database together. Redis holds the beats,
// snapshots and notices, and may lose them. The database holds the list of servers, their locks
// and their anchored keys, and relies on keepalives for those. Snapshots stay until they are retired,
// whatever a beat's TTL says.
type beats struct {
	shared, own batcher
	place       place
	keepalives  *keepalives
	inspector   *inspector
	mirror      pages.Mirror
}

func (b *beats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	if err := ctx.Err(); err != nil {
		return services.Echo{}, err
	}
	b.keepalives.checkLock(beat.Interval)
	store := &pageStore{batcher: b.own}
	echo, err := b.store(ctx, store, beat)
	switch {
	case errors.Is(err, rules.ErrLeft):
		b.mirror.Drop(beat.Server)
	case errors.Is(err, services.ErrBeatsLost):
	case err != nil:
		err = b.keepalives.beatFailed(ctx, beat, err)
	case store.landed:
		err = b.keepalives.beatLanded(ctx, beat, store.first, &echo)
	}
	return echo, err
}

// store is the part of a beat that goes to Redis. A keepalive follows it, and others take two late
// keepalives for a death, so it gives up in time for that.
func (b *beats) store(ctx context.Context, store *pageStore, beat services.Beat) (services.Echo, error) {
	ctx, cancel := context.WithTimeout(ctx, keepaliveEvery)
	defer cancel()
	node, err := b.inspector.holderOf(ctx, beat.Server)
	if err != nil {
		return services.Echo{}, err
	}
	store.lineage = node.lineage
	echo, err := b.mirror.Beat(ctx, store, beat)
	echo.Volatile = !node.durable
	return echo, err
}

func (b *beats) Leave(ctx context.Context, server string) error {
	b.mirror.Drop(server)
	b.keepalives.drop(server)
	if err := b.place.primary.Leave(ctx, server); err != nil {
		return err
	}
	_, err := b.own.run(ctx, leaveScript, server)
	return err
}

// lookResult is what Redis holds of a server.
type lookResult struct {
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

func (b *beats) look(ctx context.Context, server string, key *services.Key) (lookResult, error) {
	var s lookResult
	node, err := b.inspector.holderOf(ctx, server)
	if err != nil {
		return s, err
	}
	args := []any{node.lineage}
	if key != nil {
		for _, id := range pages.IDs(*key) {
			args, s.pages = append(args, id), append(s.pages, pages.Page{ID: id})
		}
	}
	fields, err := b.shared.run(ctx, lookScript, server, args...)
	if err != nil {
		return s, err
	}
	s.stamp = fields[1]
	s.pulse = services.Pulse{
		Server:   server,
		Seq:      headOf(fields[0], s.stamp).Seq,
		Interval: time.Duration(number(fields[2])),
	}
	if s.pulse.Seq > 0 {
		s.pulse.Age = rules.Age(time.UnixMicro(number(fields[3])), time.UnixMicro(number(fields[4])))
	}
	for i := range s.pages {
		s.pages[i].Data = []byte(fields[5+i])
	}
	return s, nil
}

// listed turns a server's pulse in the database, which is that of its last keepalive, into what it
// tells of the server's beats. That keepalive follows the first beat that is sent after keepaliveEvery.
func (b *beats) listed(keepalive services.Pulse) services.Pulse {
	return services.Pulse{Server: keepalive.Server, Lock: keepalive.Lock, Keepalive: services.Keepalive{
		Seq:          keepalive.Seq,
		Age:          keepalive.Age,
		Interval:     keepaliveEvery + keepalive.Interval,
		SharedOutage: b.keepalives.failedLately(),
	}}
}

// with adds what the database knows: the lock, and any later sign of life.
func (s lookResult) with(listed services.Pulse) services.Pulse {
	s.pulse.Lock, s.pulse.Keepalive = listed.Lock, listed.Keepalive
	if listed.Keepalive.Seq > 0 {
		s.pulse.Age, s.pulse.Lost = min(s.pulse.Age, listed.Keepalive.Age), s.pulse.Seq == 0
	}
	return s.pulse
}

// lookInDatabase returns what the database knows of a server, and the body of a key that it has anchored.
func (b *beats) lookInDatabase(
	ctx context.Context, server string, key services.Key,
) (_ services.Pulse, anchor []byte, err error) {
	var keepalive services.Pulse
	err = b.place.follow(ctx, func() (err error) {
		keepalive, anchor, err = b.place.primary.Look(ctx, server, key)
		return err
	})
	return b.listed(keepalive), anchor, err
}

// Look asks the database for the lock before it asks Redis for the beat. In the other order, a
// server could beat once more and die in between, and a freed lock would come with an outdated
// snapshot.
func (b *beats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	listed, anchor, err := b.lookInDatabase(ctx, server, key)
	if err != nil {
		return services.Pulse{}, nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	seen, err := b.look(bounded, server, &key)
	if err != nil {
		return services.Pulse{}, nil, b.unread(ctx, server, err)
	}
	body, err := pages.Find(seen.pages, key)
	if body == nil && seen.pulse.Seq < listed.Keepalive.Seq {
		body = anchor
	}
	return seen.with(listed), body, err
}

// unread adds the database's evidence to a failure of Redis. That failure may have taken seconds, so
// the database is asked again.
func (b *beats) unread(ctx context.Context, server string, failure error) error {
	listed, _, err := b.lookInDatabase(ctx, server, services.Key{})
	if err != nil {
		return failure
	}
	return &services.UnreadError{Pulse: listed, Volatile: b.inspector.allVolatile(), Err: failure}
}

// Servers takes its list from the database. So it includes a server whose beat Redis has lost,
// which would otherwise never be retired.
func (b *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	pulses, err := b.place.servers(ctx)
	if err != nil {
		return nil, err
	}
	var lookers errgroup.Group
	lookers.SetLimit(256)
	for i, keepalive := range pulses {
		lookers.Go(func() error {
			seen, err := b.look(ctx, keepalive.Server, nil)
			pulse := seen.with(b.listed(keepalive))
			if pulse.Seq < keepalive.Seq {
				pulse.Seq, pulse.Age, pulse.Interval = keepalive.Seq, keepalive.Age, keepalive.Interval
			}
			pulses[i] = pulse
			return err
		})
	}
	if err := lookers.Wait(); err != nil {
		return nil, err
	}
	return pulses, nil
}

// Snapshots adds the anchored keys if Redis is behind the database. Otherwise Redis has the later list.
func (b *beats) Snapshots(ctx context.Context, server string) ([]services.Snapshot, error) {
	listed, _, err := b.lookInDatabase(ctx, server, services.Key{})
	if err != nil {
		return nil, err
	}
	head, all, err := (&pageStore{batcher: b.shared}).Read(ctx, server)
	if err != nil {
		return nil, err
	}
	snapshots, err := pages.Unpack(all)
	if err != nil || head.Seq >= listed.Keepalive.Seq {
		return snapshots, err
	}
	anchored, err := b.place.primary.Snapshots(ctx, server)
	if err != nil {
		return nil, err
	}
	// The sort is stable, so of two entries for one key the one from Redis stays.
	snapshots = append(snapshots, anchored...)
	slices.SortStableFunc(snapshots, func(a, b services.Snapshot) int { return rules.CompareKeys(a.Key, b.Key) })
	return slices.CompactFunc(snapshots, func(a, b services.Snapshot) bool { return a.Key == b.Key }), nil
}

func (b *beats) Notify(ctx context.Context, server string, notice []byte) error {
	if err := rules.CheckNotice(notice); err != nil {
		return err
	}
	_, err := b.shared.run(ctx, notifyScript, server, notice, rules.WaitingNotices)
	return err
}

func (b *beats) Forget(ctx context.Context, server string, key services.Key) error {
	if err := b.place.primary.Forget(ctx, server, key); err != nil {
		return err
	}
	for {
		seen, err := b.look(ctx, server, &key)
		if err != nil {
			return err
		}
		page, found, err := pages.Without(seen.pages, key)
		if !found || err != nil {
			return err
		}
		landed, err := b.shared.run(ctx, replaceScript, server, seen.stamp, pages.NewStamp(), page.ID, page.Data)
		if len(landed) > 0 || err != nil {
			return err
		}
	}
}

// Retire removes the server from Redis first. Rescuers find servers by the database's list, so
// after a failure in between they still find this one and retire it again.
func (b *beats) Retire(ctx context.Context, server string, seq uint64) error {
	if retired, err := b.shared.run(ctx, retireScript, server, digits(seq)); len(retired) == 0 {
		return err
	}
	b.mirror.Drop(server)
	return b.place.primary.Retire(ctx, server, seq)
}

// pageStore implements [pages.Store]. Each beat uses a new one, which notes what its write found.
type pageStore struct {
	batcher batcher
	lineage string // of the node, for a write
	landed  bool   // the beat was stored
	first   bool   // Redis held no earlier beat of the server
}

func (p *pageStore) Write(ctx context.Context, u *pages.Update) (found pages.Head, echo services.Echo, err error) {
	on := ""
	if u.Beat.Base > 0 {
		on = strconv.FormatInt(u.On, 10)
	}
	args := []any{digits(u.Beat.Seq), on, u.Stamp, int64(u.Beat.Interval), p.lineage}
	for _, page := range u.Changed {
		args = append(args, page.ID, page.Data)
	}
	fields, err := p.batcher.run(ctx, beatScript, u.Beat.Server, args...)
	if err != nil {
		return found, echo, err
	}
	found = headOf(fields[0], fields[1])
	if fields[2] == "1" && u.Beat.Seq > found.Seq {
		return found, echo, rules.ErrLeft
	}
	p.landed, p.first = u.Lands(found), found.Seq == 0
	for _, notice := range fields[3:] {
		echo.Notices = append(echo.Notices, []byte(notice))
	}
	return found, echo, nil
}

func (p *pageStore) Read(ctx context.Context, server string) (_ pages.Head, all []pages.Page, _ error) {
	fields, err := p.batcher.run(ctx, readScript, server)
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
