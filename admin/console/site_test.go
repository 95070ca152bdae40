package console

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	origin = "http://127.0.0.1:7480"
	ann    = "store=Players&key=ann"
)

var quiet = slog.New(slog.DiscardHandler)

// site is a console and the back end behind it.
type site struct {
	*Console
	t       testing.TB
	backend *services.Backend
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newSite(t testing.TB, o Options) *site { return siteOn(t, memory.New(), o) }

func siteOn(t testing.TB, backend *services.Backend, o Options) *site {
	t.Cleanup(func() {
		if err := backend.Close(); err != nil {
			t.Error(err)
		}
	})
	return &site{must(New(must(admin.New(backend, admin.Options{Operator: "ada", Logger: quiet})), o)), t, backend}
}

func record(data string) string {
	return `{"Data":` + data + `,"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[]]}`
}

func (s *site) plant(key, value string) {
	must(s.backend.Data.Put(s.t.Context(), services.Write{
		Key:   services.Key{Store: "Players", Name: key},
		Value: []byte(value),
	}))
}

func (s *site) data(key string) string {
	return string(must(s.client.Get(s.t.Context(), "Players", key)).Data)
}

func gameOn[T any](s *site) *keepblox.Store[T] {
	server := must(keepblox.NewServer(s.backend, keepblox.ServerOptions{Name: "game", Logger: quiet}))
	return must(keepblox.NewStore(server, "Players", keepblox.StoreOptions[T]{}))
}

// request is what the page would send: a POST if it has a body.
func (s *site) request(path, body string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, origin+path, strings.NewReader(body))
	if body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Origin", origin)
	}
	r.Header.Set("Authorization", "Bearer "+s.Token())
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	return r
}

// expect checks the status, and that the answer holds each part.
func (s *site) expect(r *http.Request, status int, parts ...string) string {
	s.t.Helper()
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	body := string(must(io.ReadAll(w.Body)))
	if w.Code != status {
		s.t.Errorf("%s %s (Host %q, %v): status %d, want %d: %.300s",
			r.Method, r.URL, r.Host, r.Header, w.Code, status, body)
	}
	for _, part := range parts {
		if !strings.Contains(body, part) {
			s.t.Errorf("%s lacks %s: %.600s", r.URL, part, body)
		}
	}
	return body
}

func (s *site) get(call string, status int, parts ...string) string {
	s.t.Helper()
	return s.expect(s.request("/api/"+call, ""), status, parts...)
}

// post sends a change to ann, with more members as name and value in turn.
func (s *site) post(call string, members []string, status int, parts ...string) {
	s.t.Helper()
	body := map[string]string{"store": "Players", "key": "ann"}
	for i := 0; i < len(members); i += 2 {
		body[members[i]] = members[i+1]
	}
	s.expect(s.request("/api/"+call, string(must(json.Marshal(body)))), status, parts...)
}

func decoded[T any](text string) T {
	v := new(T)
	return *must(v, json.Unmarshal([]byte(text), v))
}

func user(i int) string { return fmt.Sprintf("user_%07d", i) }

// beat stands in for a server that has the first users open.
func (s *site) beat(server string, users int) {
	beat := services.Beat{Server: server, Seq: 1, Interval: time.Hour}
	for i := range users {
		beat.Put = append(beat.Put, services.Snapshot{
			Key:  services.Key{Store: "Players", Name: user(i)},
			Body: []byte(`{}`),
		})
	}
	must(s.backend.Beats.Beat(s.t.Context(), beat))
}
