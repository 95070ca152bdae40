package keepblox

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.opentelemetry.io/otel/metric"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/supervisor"
)

// ServerOptions configure a server. The zero value is right for production.
type ServerOptions struct {
	// Name starts the server's id, which operators see in locks and history. It
	// need not be unique. At most 40 bytes; the default is the host's name.
	Name string
	// Config is inherited by all of the server's stores.
	Config Config
	// Logger gets background problems. The default is slog.Default().
	Logger *slog.Logger
	// OnError gets them too, each once and as an [*Error]. It runs apart from the library.
	OnError func(error)
	// MeterProvider, if set, gets the metrics that docs/metrics.md lists.
	MeterProvider metric.MeterProvider
	// ActorSystem, if set, is the game's own protoactor system to live in. The
	// server never shuts it down.
	ActorSystem *actor.ActorSystem
	// Runtime replaces the clock and goroutines. Only the simulator sets it.
	Runtime services.Runtime
}

// Server is one game server's presence on a back end. It is safe for concurrent use.
type Server struct {
	supervisor supervisor.Server
	metrics    *metrics
	stores     sync.Map // from each open store's name to its catalog.Kind
}

const maxServerName = 40

// NewServer starts a server. It does not wait for the back end.
func NewServer(backend *services.Backend, o ServerOptions) (*Server, error) {
	s, err := newServer(backend, o)
	return s, fail("start", "", "", err)
}

func newServer(backend *services.Backend, o ServerOptions) (*Server, error) {
	if backend == nil {
		return nil, invalid("the back end is nil")
	}
	config, err := o.Config.inherit(backend.Traits.Defaults)
	if err != nil {
		return nil, err
	}
	if o.Runtime == nil {
		o.Runtime = services.RealRuntime()
	}
	name := cmp.Or(o.Name, hostName(o.Runtime))
	if err := names.Check("server's name", name, maxServerName); err != nil {
		return nil, err
	}
	s := &Server{}
	s.metrics, err = newMetrics(o.MeterProvider)
	if err != nil {
		return nil, err
	}
	logger := cmp.Or(o.Logger, slog.Default())
	// The id is new for every process, so a restart is never taken for a live owner.
	id := name + "-" + strings.ReplaceAll(task.NewID(o.Runtime)[19:], "-", "")
	s.supervisor, err = supervisor.Start(supervisor.Options{
		ID:      id,
		Backend: backend,
		Runtime: o.Runtime,
		System:  o.ActorSystem,
		Config:  config,
		Emit:    s.metrics.observe,
		Trace:   tracer(o.Runtime, logger),
		Report: func(op string, key services.Key, err error) {
			logger.Warn("keepblox: "+op, "store", key.Store, "key", key.Name, "error", err)
		},
		OnError: errorHook(o.OnError),
	})
	if err != nil {
		return nil, err
	}
	s.metrics.watch(s)
	return s, nil
}

// errorHook returns the game's OnError as the supervisor calls it, or nil if there is none.
func errorHook(onError func(error)) func(string, services.Key, error) {
	if onError == nil {
		return nil
	}
	return func(op string, key services.Key, err error) {
		onError(&Error{Op: op, Store: key.Store, Key: key.Name, Err: err})
	}
}

// tracer logs the profiles' messages in a simulation that keeps a trace. Otherwise it is nil.
func tracer(rt services.Runtime, logger *slog.Logger) func(services.Key, string) {
	if !rt.Simulated() || !logger.Enabled(context.Background(), slog.LevelDebug) {
		return nil
	}
	return func(key services.Key, message string) { logger.Debug("profile", "key", key, "handles", message) }
}

func hostName(rt services.Runtime) string {
	host, err := os.Hostname()
	if err != nil || host == "" || rt.Simulated() {
		return "server"
	}
	return strings.ToValidUTF8(host[:min(len(host), maxServerName)], "")
}

// ID names this server in locks and history: its name, and a random part.
func (s *Server) ID() string { return s.supervisor.Client().Server }

// Shutdown refuses new loads, releases every profile in parallel and stops the
// server. Its error names each key that it could not save by ShutdownDeadline;
// the last beat holds their play for the next server.
//
// It always starts and carries on: ctx bounds only the wait. A second call gets
// the first one's result. Closing the back end shuts its servers down first.
func (s *Server) Shutdown(ctx context.Context) error {
	return s.supervisor.Client().Waiting(func() error {
		unsaved, err := s.supervisor.Shutdown(ctx)
		return unsavedError("shutdown", "", unsaved, err)
	})
}

// Health is a server's state at one moment.
type Health struct {
	// Profiles counts the sessions that are loading, open or releasing.
	Profiles int
	// Exposure is the age of the oldest change that a crash now could lose, at
	// most. It stays under about one Heartbeat while all is well, plus RenewFallback
	// if the beats are in a Redis without an append-only file.
	Exposure time.Duration
	// Stuck counts the game's callbacks and hooks that have been running for over a second.
	// OnError gets each one's key and stack.
	Stuck int
}

// Health makes no call to the back end.
func (s *Server) Health() Health {
	return Health{
		Profiles: s.supervisor.Client().Sessions.Len(),
		Exposure: s.supervisor.Exposure(),
		Stuck:    s.supervisor.Stuck(),
	}
}

// Ready returns nil if the server should be sent players: it is not shutting
// down and its data store answers. It is meant for a readiness probe.
func (s *Server) Ready(ctx context.Context) error {
	op, end, err := s.supervisor.Client().Begin(ctx)
	if err != nil {
		return fail("ready", "", "", err)
	}
	defer end()
	_, err = op.TryGet(services.Key{Store: "keepblox", Name: "ready"})
	// A read does not show that writes work. Where beats are written to the same database as records, they do.
	if err == nil && !op.Passive && !op.Backend.Traits.BeatsApart && !op.Supervisor.BeatsLanding() {
		err = fmt.Errorf("%w: the back end answers reads, but the server's beats are not landing", ErrTimeout)
	}
	return fail("ready", "", "", err)
}
