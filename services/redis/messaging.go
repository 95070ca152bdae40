package redis

import (
	"context"
	"errors"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/keepblox-go/keepblox/services/internal/clock"
	"github.com/keepblox-go/keepblox/services/internal/roster"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const (
	channelPrefix  = "keepblox:"
	reconnectAfter = 100 * time.Millisecond
)

// messaging implements [services.Messaging] on Redis's publish and subscribe. Redis keeps no
// message for a subscriber that is away, so after every reconnection subscribers are told that they
// may have missed some.
type messaging struct {
	client  goredis.UniversalClient
	batcher batcher
	roster  *roster.Roster // by channel
}

func (m *messaging) Publish(ctx context.Context, topic string, payload []byte) error {
	if err := rules.CheckMessage(topic, payload); err != nil {
		return err
	}
	return m.batcher.send(ctx, goredis.NewCmd(ctx, "publish", channelPrefix+topic, payload))
}

func (m *messaging) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if err := rules.CheckTopic(topic); err != nil {
		return nil, err
	}
	return m.roster.Subscribe(ctx, channelPrefix+topic, deliver)
}

// listen starts afresh after every break. The client library would reconnect by
// itself, but without saying that messages may have been missed.
func (m *messaging) listen(life context.Context) {
	for missed := false; life.Err() == nil; missed = true {
		m.serve(life, missed)
		_ = clock.Sleep(life, reconnectAfter) // the loop checks life
	}
}

// subscriber is one connection in subscriber mode.
type subscriber struct {
	*goredis.PubSub
	pongs chan struct{}
}

func (m *messaging) serve(life context.Context, missed bool) {
	ctx, broken := context.WithCancel(life)
	s := subscriber{m.client.Subscribe(ctx), make(chan struct{}, 1)}
	var reader sync.WaitGroup
	defer reader.Wait()
	defer s.Close()
	defer broken()
	reader.Go(func() {
		defer broken()
		s.read(ctx, m.roster)
	})
	var listening roster.Listening
	for {
		stale, err := m.roster.Sync(&listening, func(start, stop []string) error { return s.change(ctx, start, stop) })
		if err != nil {
			return
		}
		if missed {
			missed = false
			m.roster.Missed()
		}
		select {
		case <-stale.Done():
		case <-ctx.Done():
		case <-time.After(callTimeout):
			err = s.roundTrip(ctx)
		}
		if err != nil || ctx.Err() != nil {
			return
		}
	}
}

func (s subscriber) read(ctx context.Context, to *roster.Roster) {
	for {
		received, err := s.Receive(ctx)
		if err != nil {
			return
		}
		switch received := received.(type) {
		case *goredis.Message:
			to.Deliver(received.Channel, []byte(received.Payload))
		case *goredis.Pong:
			select {
			case s.pongs <- struct{}{}:
			default:
			}
		}
	}
}

func (s subscriber) change(ctx context.Context, start, stop []string) (err error) {
	if len(start) > 0 {
		err = s.Subscribe(ctx, start...)
	}
	if len(stop) > 0 && err == nil {
		err = s.Unsubscribe(ctx, stop...)
	}
	if err != nil {
		return err
	}
	return s.roundTrip(ctx)
}

// roundTrip returns once the server has acted on all that was sent.
func (s subscriber) roundTrip(ctx context.Context) error {
	if err := s.Ping(ctx); err != nil {
		return err
	}
	select {
	case <-s.pongs:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(callTimeout):
		return errors.New("the server does not answer")
	}
}
