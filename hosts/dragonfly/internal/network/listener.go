package network

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/df-mc/dragonfly/server/session"
	"github.com/sandertv/gophertunnel/minecraft"
	"github.com/sandertv/gophertunnel/minecraft/protocol/packet"
)

// listener is needed since Dragonfly's own cannot say which port it was given.
//
// It also mends a race that a real network hides. gophertunnel sends the start of a game before it expects the
// client's answer, and on loopback that answer can come first, after which the login hangs. So the answer waits here.
type listener struct {
	*minecraft.Listener
	conns sync.Map // a client's address to its *acceptedConn
}

func listenOnLoopback() (l *listener, err error) {
	l = new(listener)
	config := minecraft.ListenConfig{AuthenticationDisabled: true, PacketFunc: l.delayEarlyAnswer}
	l.Listener, err = config.Listen("raknet", "127.0.0.1:0")
	return l, err
}

func (l *listener) delayEarlyAnswer(header packet.Header, _ []byte, from, _ net.Addr) {
	if header.PacketID != packet.IDRequestChunkRadius {
		return
	}
	if c, known := l.conns.LoadAndDelete(from.String()); known {
		select {
		case <-c.(*acceptedConn).expecting:
		case <-time.After(patience):
		}
	}
}

func (l *listener) Accept() (session.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &acceptedConn{conn.(*minecraft.Conn), make(chan struct{})}
	l.conns.Store(c.RemoteAddr().String(), c)
	return c, nil
}

func (l *listener) Disconnect(conn session.Conn, reason string) error {
	return l.Listener.Disconnect(conn.(*acceptedConn).Conn, reason)
}

type acceptedConn struct {
	*minecraft.Conn
	expecting chan struct{}
}

// StartGameContext relies on gophertunnel not to look at the context until it expects the answer.
func (c *acceptedConn) StartGameContext(ctx context.Context, data minecraft.GameData) error {
	return c.Conn.StartGameContext(watchedContext{ctx, sync.OnceFunc(func() { close(c.expecting) })}, data)
}

type watchedContext struct {
	context.Context
	onDone func()
}

func (c watchedContext) Done() <-chan struct{} {
	c.onDone()
	return c.Context.Done()
}
