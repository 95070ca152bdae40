// Package opencloudtest is a stand-in for Roblox's Open Cloud on a loopback
// address. It injects faults, and can behave in each of the ways that Roblox's
// documentation leaves open. KeepBlox's own tests check its requests and answers
// against Roblox's OpenAPI contract.
package opencloudtest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud"
)

// The only experience, and the only key that the server accepts.
const (
	Universe = 4242
	APIKey   = "loopback-key-5f1c"
)

// Variants choose among behaviours that Roblox does not document. The zero
// value is the likeliest service.
type Variants struct {
	// StaleEtag is the status and code that answer a write on an old etag. The
	// default is 409 ABORTED.
	StaleEtag Status
	// KeyExists answers a create of a key that exists. The default is 400 INVALID_ARGUMENT.
	KeyExists Status
	// NumericCodes gives an error's code as its number, such as 5 for NOT_FOUND.
	NumericCodes bool
	// IgnoreEtags makes every update unconditional.
	IgnoreEtags bool
	// EtagsApart gives etags that are not revision ids, and NoEtags gives none.
	EtagsApart, NoEtags bool
	// StaleReads answers a read with the write before, for this long after a write.
	StaleReads time.Duration

	// ShowDeleted answers a read of a deleted key with its state and not with 404.
	ShowDeleted bool
	// DeletedExists turns down a create of a deleted key.
	DeletedExists bool
	// DeletedHasEtag judges an update of a deleted key by its etag and not with 404.
	DeletedHasEtag bool

	// RevisionsEverywhere takes "@" for a revision in deletes and revision lists too.
	RevisionsEverywhere bool
	// DecodeFirst undoes the escapes of ":" and "@" before routing, and LoseSlashes that of "/".
	DecodeFirst, LoseSlashes bool

	// Exponents spells 5 as 5E+00, and Decimals as 5.0.
	Exponents, Decimals bool
	// MaxDepth, if set, limits a value's nesting.
	MaxDepth int
	// MeasureEscaped measures a value with "<", ">" and "&" escaped.
	MeasureEscaped bool
	// MeasureSpaced measures a value with a space after each ":" and "," outside its strings.
	MeasureSpaced bool
	// NaN answers a read of a value that is not JSON. By default it is sent as it is.
	NaN Status

	// Backwards lists keys, revisions and ties in the other order.
	Backwards bool
	// EmptyPages puts an empty page before every other, and halves those.
	EmptyPages bool
	// Sparse leaves out what is empty or zero.
	Sparse bool
	// EmptyStores lists a store that does not exist as empty and not with 404.
	EmptyStores bool
	// NoDate sends no Date header.
	NoDate bool
}

// Status is an HTTP status and the code in its body.
type Status struct {
	HTTP int
	Code string
}

// Request is a request that the server has received.
type Request struct {
	Method, Path string
	At           time.Time
}

// Fault replaces the answer to a request. The zero value is no fault.
type Fault struct {
	// Land carries out the request first.
	Land bool
	// Drop ends the connection without an answer.
	Drop   bool
	Status int
	Header http.Header
	Body   string
}

// Server is one experience's stores.
type Server struct {
	// URL is the base URL.
	URL string

	t        testing.TB
	variants Variants
	direct   bool

	mu       sync.Mutex
	faults   func(Request) Fault
	denied   []string
	requests []Request
	serial   int
	keys     map[place][]revision // oldest first
	scores   map[place]float64
	items    map[place][]byte
}

type place struct{ store, scope, name string }

// New starts a server on a loopback port, and stops it when the test ends.
func New(t testing.TB, v Variants) *Server {
	s := InProcess(t, v)
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	s.URL, s.direct = listening.URL, false
	return s
}

// InProcess returns a server without a socket, for testing/synctest. Only
// [Server.Open] reaches it.
func InProcess(t testing.TB, v Variants) *Server {
	return &Server{
		URL: "http://127.0.0.1:0", t: t, variants: v, direct: true,
		keys: map[place][]revision{}, scores: map[place]float64{}, items: map[place][]byte{},
	}
}

// Open returns a back end on this server, and closes it when the test ends.
func (s *Server) Open(options ...opencloud.Option) *services.Backend {
	s.t.Helper()
	own := []opencloud.Option{opencloud.BaseURL(s.URL)}
	if s.direct {
		own = append(own, opencloud.Transport(transport{s}))
	}
	options = slices.Concat([]opencloud.Option{opencloud.APIKey(APIKey)}, options, own)
	backend, err := opencloud.Open(s.t.Context(), Universe, options...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = backend.Close() }) // it only drops connections
	return backend
}

// Inject asks faults, which must not call the server, about each later request. nil ends that.
func (s *Server) Inject(faults func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// Deny sets the permissions that the API key lacks.
func (s *Server) Deny(permissions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denied = permissions
}

// Requests lists what has been received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type witnessKey struct{}

// Witness returns a context under which an in-process server counts the writes
// and deletes of entries that land, whatever it answers.
func Witness(ctx context.Context, landed *int) context.Context {
	return context.WithValue(ctx, witnessKey{}, landed)
}

// call is a request that has been routed.
type call struct {
	*http.Request
	place
	query url.Values
	body  []byte
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.serve(w, r) {
		panic(http.ErrAbortHandler)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) (answered bool) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	received := Request{r.Method, r.URL.EscapedPath(), time.Now()}
	s.requests = append(s.requests, received)
	var fault Fault
	if s.faults != nil {
		fault = s.faults(received)
	}
	faulty := fault.Drop || fault.Status != 0
	var result reply
	if !faulty || fault.Land {
		result = s.answer(r, body)
	}
	if fault.Drop {
		return false
	}
	if faulty {
		result = reply{fault.Status, []byte(fault.Body)}
	}
	for name, values := range fault.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header()["Date"] = nil
	if !s.variants.NoDate {
		w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	}
	w.WriteHeader(result.status)
	_, _ = w.Write(result.body) // the client may have gone
	return true
}

type transport struct{ *Server }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil {
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(nil))
	}
	defer r.Body.Close()
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	if !t.serve(recorder, r) {
		return nil, io.ErrUnexpectedEOF
	}
	return recorder.Result(), nil
}
