package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/clock"
	"github.com/keepblox-go/keepblox/services/internal/roster"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const pollEvery = 25 * time.Millisecond

// messaging implements [services.Messaging]. LISTEN does not work behind a pooler, and a sender
// cannot know which listeners are behind one. So each message is both sent by NOTIFY and inserted
// in a table, which those listeners poll. Messages are not committed durably.
type messaging struct {
	db     *database
	roster *roster.Roster // by channel
	outbox *batch.Queue[message, struct{}]
}

type message struct{ channel, payload string }

func newMessaging(db *database, subscribers *roster.Roster) *messaging {
	m := &messaging{db: db, roster: subscribers}
	m.outbox = batch.New(batch.Config[message, struct{}]{
		Workers: 1,
		Items:   512,
		Bytes:   1,
		Queue:   4096,
		Commit:  m.send,
	})
	return m
}

// channel names a topic in a way that is short enough and needs no quoting.
func channel(topic string) string {
	hash := sha256.Sum256([]byte(topic))
	return fmt.Sprintf("keepblox_%x", hash[:16])
}

func (m *messaging) Publish(ctx context.Context, topic string, payload []byte) error {
	if err := rules.CheckMessage(topic, payload); err != nil {
		return err
	}
	return errorOf(m.outbox.Do(ctx, message{channel(topic), base64.StdEncoding.EncodeToString(payload)}))
}

func (m *messaging) send(ctx context.Context, calls []*batch.Call[message, struct{}]) error {
	return errorOf(query(ctx, m.db, ignore, "SELECT keepblox.send_messages($1, $2)",
		column(calls, func(m *message) string { return m.channel }),
		column(calls, func(m *message) string { return m.payload })))
}

func (m *messaging) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if err := rules.CheckTopic(topic); err != nil {
		return nil, err
	}
	return m.roster.Subscribe(ctx, channel(topic), deliver)
}

func (m message) deliver(to *roster.Roster) {
	if payload, err := base64.StdEncoding.DecodeString(m.payload); err == nil && len(payload) > 0 {
		to.Deliver(m.channel, payload)
	}
}

// listener is one connection's way to hear messages.
type listener interface {
	// change starts and stops listening to channels.
	change(ctx context.Context, start, stop []string) error
	// receive delivers messages until stale ends, which is no error.
	receive(ctx, stale context.Context, channels []string, to *roster.Roster) error
}

// notifications is the listener of a direct connection. It uses LISTEN.
type notifications struct{ conn *pgx.Conn }

func (n notifications) change(ctx context.Context, start, stop []string) error {
	var script []byte
	for _, name := range start {
		script = fmt.Appendf(script, "LISTEN %s;", name)
	}
	for _, name := range stop {
		script = fmt.Appendf(script, "UNLISTEN %s;", name)
	}
	return errorOf(n.conn.Exec(ctx, string(script)))
}

func (n notifications) receive(_, stale context.Context, _ []string, to *roster.Roster) error {
	for {
		heard, err := n.conn.WaitForNotification(stale)
		if heard != nil {
			message{heard.Channel, heard.Payload}.deliver(to)
		}
		if err != nil && stale.Err() != nil && !n.conn.IsClosed() {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// poller is the listener of a connection through a pooler. It reads the messages that were
// committed since its last read. Transactions can commit out of order, so a counter would skip
// some; it compares transaction snapshots instead. It reads every channel, so that one which is
// subscribed to during a read misses nothing. A row that was restored from another cluster may name
// a transaction that is yet to come, and is left out.
type poller struct {
	conn     *pgx.Conn
	dialect  dialect
	snapshot string
}

func (p *poller) change(ctx context.Context, _, _ []string) error {
	if p.snapshot != "" {
		return nil
	}
	return p.conn.QueryRow(ctx, "SELECT pg_current_snapshot()::text", unprepared).Scan(&p.snapshot)
}

func (p *poller) receive(ctx, stale context.Context, channels []string, to *roster.Roster) error {
	if len(channels) == 0 {
		p.snapshot = ""
		<-stale.Done()
		return nil
	}
	// stale ends whenever a subscription changes. If that cut the pause short, a stream of new
	// subscriptions could put off every read, so stale is checked only after a read.
	for more := true; more && clock.Sleep(ctx, pollEvery) == nil; more = stale.Err() == nil {
		var names, payloads []string
		bounded, cancel := context.WithTimeout(ctx, connectTimeout)
		err := p.conn.QueryRow(bounded, p.dialect.spell(`
			SELECT pg_current_snapshot()::text, array_agg(channel), array_agg(payload) FROM keepblox.messages
			WHERE (sent_in >= pg_snapshot_xmax($1::text::pg_snapshot)
				OR sent_in = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot))))
			AND sent_in < pg_snapshot_xmax(pg_current_snapshot())
			AND keepblox.on_primary()`), unprepared, p.snapshot).Scan(&p.snapshot, &names, &payloads)
		cancel()
		if err != nil {
			return err
		}
		for i := range names {
			message{names[i], payloads[i]}.deliver(to)
		}
	}
	return nil
}
