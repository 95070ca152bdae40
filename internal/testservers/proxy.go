package testservers

import (
	"bytes"
	"context"
	"net"
	neturl "net/url"
	"sync"
	"time"
)

// Proxy stands between clients and a server, and plays a bad network. It is safe
// for concurrent use.
type Proxy struct {
	url   neturl.URL
	tasks sync.WaitGroup

	mu               sync.Mutex
	target           string
	delay            time.Duration
	down             bool
	mute             bool
	old, replacement []byte          // in requests
	flow             chan struct{}   // closed unless the proxy is stalled
	era              context.Context // of the connections since the last Cut
	endEra           context.CancelFunc
}

// StartProxy starts a proxy for the server that a URL names.
func StartProxy(t T, url string) *Proxy {
	t.Helper()
	parsed, err := neturl.Parse(url)
	check(t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	check(t, err)
	p := &Proxy{url: *parsed, target: parsed.Host, flow: make(chan struct{})}
	p.url.Host = listener.Addr().String()
	p.era, p.endEra = context.WithCancel(context.Background())
	close(p.flow)
	p.tasks.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.tasks.Go(func() { p.serve(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Down()
		p.tasks.Wait()
	})
	return p
}

// URL is the server's URL with the proxy's address in it.
func (p *Proxy) URL() string { return p.url.String() }

func (p *Proxy) locked(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}

// Delay adds to the round-trip time, half in each direction. It does not limit throughput.
func (p *Proxy) Delay(roundTrip time.Duration) { p.locked(func() { p.delay = roundTrip / 2 }) }

// Target is the address that new connections are sent to.
func (p *Proxy) Target() (addr string) {
	p.locked(func() { addr = p.target })
	return addr
}

// Retarget sends new connections to another address. Open ones stay where they are.
func (p *Proxy) Retarget(addr string) { p.locked(func() { p.target = addr }) }

// Cut closes the open connections, and drops what was on its way.
func (p *Proxy) Cut() {
	p.locked(func() {
		p.endEra()
		p.era, p.endEra = context.WithCancel(context.Background())
		p.mute = false
	})
}

// Down is Cut, and closes new connections too until Up.
func (p *Proxy) Down() {
	p.locked(func() { p.down = true })
	p.Cut()
}

// DropReplies lets requests through and loses the answers, until Cut.
func (p *Proxy) DropReplies() { p.locked(func() { p.mute = true }) }

// Replace changes text in later requests, wherever it arrives in one piece.
func (p *Proxy) Replace(old, replacement string) {
	p.locked(func() { p.old, p.replacement = []byte(old), []byte(replacement) })
}

// Stall holds all traffic until Up, and closes nothing.
func (p *Proxy) Stall() {
	p.locked(func() {
		if !p.stalled() {
			p.flow = make(chan struct{})
		}
	})
}

// Up undoes Down and Stall.
func (p *Proxy) Up() {
	p.locked(func() {
		p.down = false
		if p.stalled() {
			close(p.flow)
		}
	})
}

func (p *Proxy) stalled() bool {
	select {
	case <-p.flow:
		return false
	default:
		return true
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	era, target, down := p.era, p.target, p.down
	p.mu.Unlock()
	if down {
		return
	}
	server, err := new(net.Dialer).DialContext(era, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, hangUp := context.WithCancel(era)
	defer hangUp()
	for _, way := range [][2]net.Conn{{client, server}, {server, client}} {
		line := make(chan packet, 256)
		p.tasks.Go(func() { receive(ctx, way[0], line) })
		p.tasks.Go(func() {
			defer hangUp()
			p.forward(ctx, line, way[1], way[0] == server)
		})
	}
	<-ctx.Done()
}

// packet is what one read returned. Without data, it is the end of the stream.
type packet struct {
	data []byte
	at   time.Time
}

func receive(ctx context.Context, from net.Conn, line chan<- packet) {
	buffer := make([]byte, 64<<10)
	for n := 1; n > 0; {
		n, _ = from.Read(buffer)
		select {
		case line <- packet{bytes.Clone(buffer[:n]), time.Now()}:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Proxy) forward(ctx context.Context, line <-chan packet, to net.Conn, replies bool) {
	for {
		next, ok := take(ctx, line)
		p.mu.Lock()
		flow, wait, lost := p.flow, time.Until(next.at.Add(p.delay)), replies && p.mute
		if !replies && p.old != nil {
			next.data = bytes.ReplaceAll(next.data, p.old, p.replacement)
		}
		p.mu.Unlock()
		if ok && wait > 0 {
			_, ok = take(ctx, time.After(wait))
		}
		if ok {
			_, ok = take(ctx, flow)
		}
		if !ok || len(next.data) == 0 {
			return
		}
		if !lost {
			if _, err := to.Write(next.data); err != nil {
				return
			}
		}
	}
}

func take[V any](ctx context.Context, from <-chan V) (value V, ok bool) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err() == nil
}
