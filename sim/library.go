package sim

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox"
)

// KeepBlox is the library on this server, started at the first call. It panics
// on a bad Config; to test one, give [Server.Backend] and [Server.Options] to
// keepblox.NewServer.
func (s *Server) KeepBlox() *keepblox.Server {
	if s.library == nil {
		library, err := keepblox.NewServer(s.backend, s.Options())
		if err != nil {
			panic(fmt.Sprintf("sim: the library did not start on %s: %v", s.Name(), err))
		}
		s.library = library
	}
	return s.library
}

// Options are those that put the library on this server's runtime, and send its
// log to the trace and its errors to [Server.Errors]. Their ActorSystem may pass to
// another world after [World.Close], so do not use it after that, or reconfigure it.
func (s *Server) Options() keepblox.ServerOptions {
	return keepblox.ServerOptions{
		Name:        s.Name(),
		Config:      s.options.Config,
		Runtime:     s.process,
		ActorSystem: s.world.actorSystem(),
		Logger:      s.logger(),
		OnError:     func(err error) { s.errors = append(s.errors, err) },
	}
}

// Errors lists what the library has reported through OnError.
func (s *Server) Errors() []error { return slices.Clone(s.errors) }

// Load loads a profile in a task on s, and waits for it.
func Load[T any](
	s *Server, store *keepblox.Store[T], key string, options ...keepblox.LoadOption,
) (*keepblox.Profile[T], error) {
	var profile *keepblox.Profile[T]
	err := s.Do(func(ctx context.Context) (err error) {
		profile, err = store.Load(ctx, key, options...)
		return err
	})
	return profile, err
}

func (s *Server) logger() *slog.Logger {
	if s.world.trace == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(traceWriter{s}, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			if len(groups) == 0 && attr.Key == slog.TimeKey {
				return slog.Attr{} // the machine's clock
			}
			return attr
		},
	}))
}

type traceWriter struct{ server *Server }

func (t traceWriter) Write(line []byte) (int, error) {
	t.server.Logf("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
