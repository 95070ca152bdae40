package dragonfly

import (
	"context"
	"errors"
	"sync"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/session"

	"github.com/keepblox-go/keepblox"
)

// listener gives Dragonfly only the connections whose profiles have been loaded. A provider could not do that:
// Dragonfly takes any error from one for a new player, and never tells it of a client that gives up while loading.
type listener[G any] struct {
	inner    server.Listener
	server   *Server[G]
	start    sync.Once
	admitted chan *connection[G]

	open  context.Context
	close context.CancelCauseFunc
}

type listenerFunc = func(server.Config) (server.Listener, error)

func (s *Server[G]) wrapListener(listen listenerFunc) listenerFunc {
	return func(conf server.Config) (server.Listener, error) {
		inner, err := listen(conf)
		if err != nil {
			s.listenErr = errors.Join(s.listenErr, err)
			return nil, err
		}
		l := &listener[G]{inner: inner, server: s, admitted: make(chan *connection[G])}
		l.open, l.close = context.WithCancelCause(context.Background())
		s.listeners = append(s.listeners, l)
		return l, nil
	}
}

// Accept returns the next connection that has its profile.
func (l *listener[G]) Accept() (session.Conn, error) {
	l.start.Do(func() { go l.admitAll() })
	select {
	case c := <-l.admitted:
		return c, nil
	case <-l.open.Done():
		return nil, context.Cause(l.open)
	}
}

func (l *listener[G]) admitAll() {
	for {
		conn, err := l.inner.Accept()
		if err != nil {
			l.close(err)
			return
		}
		go l.admit(conn)
	}
}

// admit asks the game's Allower first, so that a banned player cannot end a session elsewhere.
func (l *listener[G]) admit(conn session.Conn) {
	s := l.server
	if s.allower != nil {
		if message, allowed := s.allower.Allow(conn.RemoteAddr(), conn.IdentityData(), conn.ClientData()); !allowed {
			_ = l.inner.Disconnect(conn, message) // the client may be gone
			return
		}
	}
	c, err := s.open(l.open, conn)
	if err != nil {
		s.logRefusal(conn, err)
		_ = l.inner.Disconnect(conn, s.message(err))
		return
	}
	select {
	case l.admitted <- c:
	case <-l.open.Done():
		_ = l.Disconnect(c, s.message(keepblox.ErrClosing))
	}
}

// Disconnect is called for a connection whose player will not spawn.
func (l *listener[G]) Disconnect(conn session.Conn, reason string) error {
	c := conn.(*connection[G])
	defer c.finish()
	if cause := context.Cause(c.loading); errors.Is(cause, keepblox.ErrEnded) {
		reason = l.server.message(cause)
	}
	return l.inner.Disconnect(c.Conn, reason)
}

func (l *listener[G]) Close() error { return l.inner.Close() }
