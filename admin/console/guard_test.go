package console

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

var (
	reads = []string{
		"settings", "servers", "open", "stores", "keys", "profile",
		"summary", "sizes", "history", "diff", "audit", "quarantine",
	}
	changes = map[string]string{
		"edit":            `"patch":"[{\"op\":\"remove\",\"path\":\"/Coins\"}]"`,
		"edit/preview":    `"patch":"[]"`,
		"send":            `"body":"{}"`,
		"restore":         `"version":"1"`,
		"restore/preview": `"version":"1"`,
		"erase":           `"confirm":"ann"`,
	}
)

func (s *site) everyChange() (all []*http.Request) {
	for name, member := range changes {
		all = append(all, s.request("/api/"+name, `{"store":"Players","key":"ann",`+member+`}`))
	}
	return all
}

func (s *site) everyCall() []*http.Request {
	all := s.everyChange()
	for _, name := range reads {
		all = append(all, s.request("/api/"+name+"?"+ann, ""))
	}
	return all
}

// guarded is a site that fails the test if anything in it is changed, or tried.
func guarded(t *testing.T, o Options) *site {
	s := newSite(t, o)
	s.plant("ann", record(`{"Coins":5}`))
	t.Cleanup(func() {
		stores := must(s.backend.Data.Stores(context.Background()))
		p := must(s.client.Get(context.Background(), "Players", "ann"))
		if string(p.Record) != record(`{"Coins":5}`) || len(stores) != 1 {
			t.Errorf("a refused call left %s and the stores %q", p.Record, stores)
		}
	})
	return s
}

func TestEveryCallNeedsTheToken(t *testing.T) {
	s := guarded(t, Options{})
	token := s.Token()
	if other := newSite(t, Options{}).Token(); len(token) < 26 || other == token {
		t.Fatalf("the default tokens are %q and %q", token, other)
	}
	for _, header := range []string{"", "Bearer ", "Bearer " + token[1:], "Bearer " + token + "A", "Basic " + token} {
		for _, r := range s.everyCall() {
			r.Header.Set("Authorization", header)
			r.URL.RawQuery += "&token=" + token
			r.AddCookie(&http.Cookie{Name: "token", Value: token})
			if strings.Contains(s.expect(r, http.StatusUnauthorized), token) {
				t.Error("the refusal shows the token")
			}
		}
	}
}

func TestTokenOptions(t *testing.T) {
	s := newSite(t, Options{})
	for _, o := range []Options{{Token: "tooshort"}, {Token: "sixteen bytes and spaces"}} {
		if _, err := New(s.client, o); !errors.Is(err, keepblox.ErrInvalid) || strings.Contains(err.Error(), o.Token) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestCrossSiteCallsAreRefusedEvenWithTheToken(t *testing.T) {
	s := guarded(t, Options{})
	for _, from := range [][2]string{
		{"cross-site", ""},
		{"same-site", "http://127.0.0.1:8080"},
		{"", "http://other.test"},
		{"", "null"},
	} {
		for _, r := range s.everyCall() {
			r.Header.Set("Sec-Fetch-Site", from[0])
			r.Header.Set("Origin", from[1])
			s.expect(r, http.StatusForbidden, "own page")
		}
	}
	for _, r := range s.everyChange() {
		r.Header = http.Header{"Content-Type": {"text/plain"}, "Authorization": r.Header["Authorization"]}
		s.expect(r, http.StatusUnsupportedMediaType)
	}
	for name := range changes {
		s.get(name+"?"+ann+"&confirm=ann", http.StatusMethodNotAllowed)
	}
}

func TestOnlyLoopbackHostsAreAnswered(t *testing.T) {
	s := guarded(t, Options{})
	for _, host := range []string{
		"",
		"other.test:7480",
		"localhost.other.test",
		"127.0.0.1.other.test:7480",
		"192.0.2.1:7480",
		"0.0.0.0:7480",
	} {
		for _, r := range append(s.everyCall(), s.request("/", "")) {
			r.Host = host
			s.expect(r, http.StatusMisdirectedRequest)
		}
	}
	for _, host := range []string{"localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:7480"} {
		r := s.request("/api/stores", "")
		r.Host = host
		s.expect(r, http.StatusOK, "Players")
	}
}

func TestReadOnlyIsEnforcedByTheServer(t *testing.T) {
	s := guarded(t, Options{ReadOnly: true})
	for _, r := range s.everyChange() {
		s.expect(r, http.StatusForbidden, "read-only")
	}
	s.get("settings", http.StatusOK, `"readOnly":true`)
	s.get("profile?"+ann, http.StatusOK, `"Coins":5`)
}

func TestBadBodiesAreRefused(t *testing.T) {
	s := guarded(t, Options{})
	s.post("send", []string{"body", strings.Repeat("1", maxBody)}, http.StatusRequestEntityTooLarge, "256 KB")
	s.post("send", []string{"body", `"` + strings.Repeat("x", 100<<10) + `"`}, http.StatusRequestEntityTooLarge)
	s.post("send", []string{"body", "{"}, http.StatusBadRequest, "not valid JSON")
	s.post("send", []string{"bdoy", "{}"}, http.StatusBadRequest, "bdoy")
	s.post("edit", []string{"patch", "{}"}, http.StatusBadRequest, "RFC 6902")
	s.post("erase", nil, http.StatusBadRequest, "confirm")
	s.post("erase", []string{"confirm", "Ann"}, http.StatusBadRequest, "confirm")
	s.expect(s.request("/api/edit", strings.Repeat("[", 100_000)), http.StatusBadRequest)
}

func TestFilesComeWithAStrictPolicy(t *testing.T) {
	s := newSite(t, Options{})
	for _, file := range must(fs.ReadDir(web, "web")) {
		w := httptest.NewRecorder()
		path := "/" + strings.TrimPrefix(file.Name(), "index.html")
		s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, origin+path, nil))
		policy := w.Header().Get("Content-Security-Policy")
		strict := strings.Contains(policy, "default-src 'none'") &&
			strings.Contains(policy, "frame-ancestors 'none'") && !strings.Contains(policy, "unsafe")
		if w.Code != http.StatusOK || !strict || w.Header().Get("Cache-Control") != "no-store" ||
			w.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s: %d %v", file.Name(), w.Code, w.Header())
		}
	}
	s.expect(s.request("/console.go", ""), http.StatusNotFound)
}

// stalled is a data store whose reads wait for a gate.
type stalled struct {
	services.DataStore
	gate chan struct{}
}

func (s stalled) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	select {
	case <-s.gate:
		return s.DataStore.Get(ctx, key)
	case <-ctx.Done():
		return services.Entry{}, ctx.Err()
	}
}

func stalledSite(t *testing.T) (s *site, gate chan struct{}) {
	backend, gate := memory.New(), make(chan struct{})
	backend.Data = stalled{backend.Data, gate}
	return siteOn(t, backend, Options{}), gate
}

func TestCallsAreBoundedInNumberAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := stalledSite(t)
		var calls sync.WaitGroup
		for range maxCalls {
			calls.Go(func() { s.get("profile?"+ann, http.StatusGatewayTimeout) })
		}
		synctest.Wait()
		s.get("settings", http.StatusServiceUnavailable)
		calls.Wait()
		s.get("settings", http.StatusOK)
	})
}

func TestClosingThePageDoesNotCutAChangeShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, gate := stalledSite(t)
		ctx, closePage := context.WithCancel(t.Context())
		var call sync.WaitGroup
		call.Go(func() {
			request := s.request("/api/send", `{"store":"Players","key":"ann","body":"7"}`)
			s.expect(request.WithContext(ctx), http.StatusOK)
		})
		synctest.Wait()
		closePage()
		synctest.Wait()
		close(gate)
		call.Wait()
		s.get("profile?"+ann, http.StatusOK, `"body":7`)
	})
}

// oneConnection is a listener in memory, which lets time be virtual.
type oneConnection struct {
	net.Listener
	conn chan net.Conn
}

func (l oneConnection) Accept() (net.Conn, error) {
	if conn, open := <-l.conn; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l oneConnection) Close() error {
	close(l.conn)
	return nil
}

func TestARequestThatStallsIsDropped(t *testing.T) {
	const token = "0123456789abcdef"
	const head = "POST /api/send HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n" +
		"Content-Length: 9\r\nAuthorization: Bearer " + token + "\r\n"
	for _, start := range []string{head, head + "\r\n{"} {
		synctest.Test(t, func(t *testing.T) {
			s := guarded(t, Options{Token: token})
			browser, conn := net.Pipe()
			listener := oneConnection{conn: make(chan net.Conn, 1)}
			listener.conn <- conn
			ctx, stop := context.WithCancel(t.Context())
			served := make(chan error)
			go func() { served <- s.Serve(ctx, listener) }()
			must(io.WriteString(browser, start))
			must(io.ReadAll(browser)) // a deadlock, unless the console hangs up
			stop()
			if <-served != nil {
				t.Error("the console did not stop cleanly")
			}
		})
	}
}

func TestListenTakesOnlyLoopback(t *testing.T) {
	for _, host := range []string{"", "0.0.0.0", "::", "192.0.2.1", "other.test"} {
		if loopback(host) { // checked first, so that a broken guard opens no socket
			t.Fatalf("%q passes for loopback", host)
		}
	}
	if _, err := Listen("0.0.0.0:no-such-port"); !errors.Is(err, keepblox.ErrInvalid) {
		t.Errorf("listening on every address: %v", err)
	}
	listener := must(Listen("localhost:0"))
	defer listener.Close()
	if address := listener.Addr().String(); !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("it listens on %s", address)
	}
}
