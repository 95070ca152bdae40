package postgres

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// beats implements [services.Beats]. The library treats a server that has no beat as retired, so a
// beat is committed as durably as a record. Beats go through the private pool, own, and so never
// wait behind saves or the game's queries. Each beat also checks that the session still holds its
// lock.
type beats struct {
	shared, own *database
	session     *session
	choice      *beatstore.Choice
	mirror      pages.Mirror
	looks       *batch.Queue[look, lookResult]
	notices     *batch.Queue[notice, struct{}]

	mu   sync.Mutex
	told map[string]uint64 // for each of our servers, the count of Interruptions that it was last told of
}

type notice struct {
	server string
	body   []byte
}

func newBeats(shared, own *database, s *session, choice *beatstore.Choice) *beats {
	b := &beats{shared: shared, own: own, session: s, choice: choice, told: map[string]uint64{}}
	b.looks = batch.New(batch.Config[look, lookResult]{
		Workers: 1,
		Items:   256,
		Bytes:   1,
		Queue:   4096,
		Commit:  b.lookAtAll,
	})
	b.notices = batch.New(batch.Config[notice, struct{}]{
		Workers: 1,
		Items:   512,
		Bytes:   1,
		Queue:   4096,
		Commit:  b.notifyAll,
	})
	return b
}

func (b *beats) Choice() *beatstore.Choice { return b.choice }

func (b *beats) place() string { return string(b.choice.Place()) }

func (b *beats) Interruptions() uint64 { return b.session.monitor.changes.Load() }

// CheckLock asks the database whether our lock is still held. If the lock's own connection was lost
// silently it would never answer, so the question goes on another.
func (b *beats) CheckLock(ctx context.Context) {
	if term := b.session.monitor.current.Load(); term != nil {
		const stillHeld = "SELECT keepblox.held($1) WHERE keepblox.on_primary()"
		held, err := first(query(ctx, b.own, pgx.RowTo[bool], stillHeld, b.session.key))
		if !held && err == nil {
			b.session.monitor.end(term)
		}
	}
}

// Beat sets Echo.Interrupted if our lock was lost or retaken since this server's last answered
// beat.
func (b *beats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	before := b.Interruptions()
	echo, err := b.mirror.Beat(ctx, pageStore{b}, beat)
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.told[beat.Server]; !known && !refused(err) {
		b.told[beat.Server] = before
	}
	if err == nil {
		now := b.Interruptions()
		echo.Interrupted = now != b.told[beat.Server]
		b.told[beat.Server] = now
	}
	return echo, err
}

func (b *beats) Leave(ctx context.Context, server string) error {
	b.mirror.Drop(server)
	b.mu.Lock()
	delete(b.told, server)
	b.mu.Unlock()
	return b.own.commit(ctx, "SELECT keepblox.mark_departed($1)", []any{[]byte(server)})
}

func (b *beats) Retire(ctx context.Context, server string, seq uint64) error {
	b.mirror.Drop(server)
	return b.shared.commitLimited(ctx, "SELECT keepblox.retire_server($1, $2)", []any{[]byte(server), seq})
}

func (b *beats) Snapshots(ctx context.Context, server string) ([]services.Snapshot, error) {
	_, all, err := readPages(ctx, b.shared, server)
	if err != nil {
		return nil, err
	}
	return pages.Unpack(all)
}

func (b *beats) Notify(ctx context.Context, server string, body []byte) error {
	if err := rules.CheckNotice(body); err != nil {
		return err
	}
	return errorOf(b.notices.Do(ctx, notice{server, body}))
}

func (b *beats) notifyAll(ctx context.Context, calls []*batch.Call[notice, struct{}]) error {
	return b.shared.commit(ctx, "SELECT keepblox.add_notices($1, $2, $3)", []any{
		texts(calls, func(n *notice) string { return n.server }),
		column(calls, func(n *notice) []byte { return n.body }), int32(rules.WaitingNotices),
	})
}

// Forget rewrites the page without the key. The write is conditional on the stamp that was read, so
// it starts again if a beat lands in between.
func (b *beats) Forget(ctx context.Context, server string, key services.Key) error {
	for {
		seen, err := b.looks.Do(ctx, look{server, key})
		if err != nil {
			return err
		}
		page, found, err := pages.Without(seen.pages, key)
		if !found || err != nil {
			return err
		}
		var replaced bool
		err = b.shared.commitLimited(ctx, "SELECT keepblox.swap_page($1, $2, $3, $4, $5)",
			[]any{[]byte(server), seen.stamp, pages.NewStamp(), page.ID, page.Data}, &replaced)
		if replaced || err != nil {
			return err
		}
	}
}

// pageStore implements [pages.Store] on the private pool.
type pageStore struct{ *beats }

func (p pageStore) Write(ctx context.Context, u *pages.Update) (found pages.Head, echo services.Echo, err error) {
	ids, data := make([]int64, len(u.Changed)), make([][]byte, len(u.Changed))
	for i, page := range u.Changed {
		ids[i], data[i] = page.ID, page.Data
	}
	var left, locked bool
	term := p.session.monitor.current.Load()
	err = p.own.commit(ctx,
		"SELECT * FROM keepblox.store_beat(keepblox.admit($1, $2), $3, $4, $5, $6, $7, $8, $9, $10)",
		[]any{
			[]byte(u.Beat.Server), p.place(),
			u.Beat.Seq, u.Beat.Base == 0, u.On, u.Stamp, int64(u.Beat.Interval), p.session.key, ids, data,
		},
		&found.Seq, &found.Stamp, &left, &locked, &echo.Notices)
	switch {
	case err != nil:
		return pages.Head{}, services.Echo{}, err
	case left && u.Beat.Seq > found.Seq:
		p.mirror.Drop(u.Beat.Server)
		return found, echo, rules.ErrLeft
	case !locked:
		p.session.monitor.end(term)
	}
	return found, echo, nil
}

func (p pageStore) Read(ctx context.Context, server string) (pages.Head, []pages.Page, error) {
	return readPages(ctx, p.own, server)
}

func readPages(ctx context.Context, db *database, server string) (head pages.Head, all []pages.Page, err error) {
	all, err = queryLimited(ctx, db, func(row pgx.CollectableRow) (page pages.Page, err error) {
		err = row.Scan(&head.Seq, &head.Stamp, &page.ID, &page.Data)
		return page, err
	}, `SELECT seq, stamp, coalesce(page, 0), data
		FROM keepblox.servers LEFT JOIN keepblox.snapshot_pages ON server = id
		WHERE name = $1 AND keepblox.on_primary() ORDER BY page`, []byte(server))
	if len(all) == 1 && all[0].Data == nil { // the outer join's row for a server without pages
		all = nil
	}
	return head, all, err
}
