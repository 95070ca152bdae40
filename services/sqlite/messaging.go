package sqlite

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/internal/topics"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// keptMessages is how far a listener may fall behind before it misses some.
const keptMessages = 4096

// messaging implements [services.Messaging]. It delivers at once within the process. For other
// processes it adds the message to a table and writes to the wake file. A listener that finds a gap
// in the table's ids tells its subscribers that they have missed some.
type messaging struct {
	db          *engine.DB
	wakeFile    wakeFile
	sender      int64 // marks this client's own messages
	subscribers topics.Table
	outbox      *batch.Queue[message, struct{}] // apart from saves, so as not to wait behind them

	mu       sync.Mutex
	stop     context.CancelFunc // nil until the first subscription
	closed   bool
	listener sync.WaitGroup
}

type message struct {
	topic   string
	payload []byte
}

func newMessaging(db *engine.DB, wakePath string) *messaging {
	m := &messaging{db: db, wakeFile: wakeFile(wakePath), sender: rand.Int64()}
	m.outbox = batch.New(batch.Config[message, struct{}]{Workers: 1, Items: 512, Bytes: 1, Queue: 4096, Commit: m.send})
	return m
}

func (m *messaging) close() {
	m.outbox.Close()
	m.mu.Lock()
	m.closed = true
	if m.stop != nil {
		m.stop()
	}
	m.mu.Unlock()
	m.listener.Wait()
}

func (m *messaging) Publish(ctx context.Context, topic string, payload []byte) error {
	if err := cmp.Or(m.db.Err(ctx), rules.CheckMessage(topic, payload)); err != nil {
		return err
	}
	m.subscribers.Deliver(topic, payload)
	_, err := m.outbox.Do(ctx, message{topic, payload})
	return err
}

func lastMessage(c *engine.Conn) int64 {
	return c.Int("SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
}

func (m *messaging) send(ctx context.Context, calls []*batch.Call[message, struct{}]) error {
	err := m.db.Write(ctx, func(c *engine.Conn) {
		now := time.Now().UnixMicro()
		for _, call := range calls {
			c.Exec("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)", now, m.sender, call.In.topic, call.In.payload)
		}
		c.Exec("DELETE FROM messages WHERE id <= ?", lastMessage(c)-keptMessages)
	})
	if err == nil {
		m.wakeFile.wake()
	}
	return err
}

func (m *messaging) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if err := rules.CheckTopic(topic); err != nil {
		return nil, err
	}
	last, err := engine.Read(ctx, m.db.Urgent, lastMessage)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stop == nil && !m.closed {
		var life context.Context
		life, m.stop = context.WithCancel(context.Background())
		m.listener.Go(func() {
			m.wakeFile.listen(life, func() { last = m.receive(life, last) })
		})
	}
	return m.subscribers.Add(topic, deliver), nil
}

// receive delivers other clients' messages whose ids are above after, and returns the last id that
// it has seen.
func (m *messaging) receive(ctx context.Context, after int64) int64 {
	var last, kept int64
	arrived, err := engine.Read(ctx, m.db.Urgent, func(c *engine.Conn) (arrived []message) {
		last, kept = lastMessage(c), 0
		for row := range c.Rows("SELECT sender, topic, payload FROM messages WHERE id > ? ORDER BY id", after) {
			kept++
			if row.Int(0) != m.sender {
				arrived = append(arrived, message{row.Text(1), row.Blob(2)})
			}
		}
		return arrived
	})
	if err != nil {
		return after
	}
	if after+kept != last {
		m.subscribers.Missed()
	}
	for _, message := range arrived {
		m.subscribers.Deliver(message.topic, message.payload)
	}
	return last
}
