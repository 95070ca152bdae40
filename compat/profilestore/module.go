// Package profilestore gives KeepBlox the names and meanings of Roblox's
// ProfileStore, so that Luau game code ports line by line. It is a thin layer:
// every [Profile] is a keepblox.Profile too. docs/profilestore.md lists the
// differences. New games should use package keepblox directly.
package profilestore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
)

// Module is what require(ProfileStore) returns: one for each process. It is
// safe for concurrent use.
type Module struct {
	// OnError gets background problems, such as a save that failed.
	OnError Signal[func(message, storeName, key string)]

	server   *keepblox.Server
	runtime  services.Runtime
	operator func() (*admin.Client, error) // started at its first use
	operated atomic.Bool
	closing  atomic.Bool
}

// Require starts a server. The options' Config stands in for SetConstant.
func Require(backend *services.Backend, o keepblox.ServerOptions) (*Module, error) {
	if o.Runtime == nil {
		o.Runtime = services.RealRuntime()
	}
	m := &Module{runtime: o.Runtime}
	m.operator = sync.OnceValues(func() (*admin.Client, error) {
		m.operated.Store(true)
		return admin.New(backend, admin.Options{
			Operator: o.Name, Config: o.Config, Logger: o.Logger, ActorSystem: o.ActorSystem, Runtime: o.Runtime,
		})
	})
	alsoTell := o.OnError
	o.OnError = func(err error) {
		if alsoTell != nil {
			alsoTell(err)
		}
		if where, ok := errors.AsType[*keepblox.Error](err); ok {
			for listener := range m.OnError.listeners {
				listener(err.Error(), where.Store, where.Key)
			}
		}
	}
	var err error
	m.server, err = keepblox.NewServer(backend, o)
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Server is the server underneath, for code that has moved to package keepblox.
func (m *Module) Server() *keepblox.Server { return m.server }

// IsClosing reports whether Close has been called.
func (m *Module) IsClosing() bool { return m.closing.Load() }

// Close does what ProfileStore does in BindToClose: it ends every session with
// the reason [Shutdown] and waits for the last saves. Call it before the process exits.
func (m *Module) Close(ctx context.Context) error {
	m.closing.Store(true)
	err := m.server.Shutdown(ctx)
	if m.operated.Load() {
		if operator, failed := m.operator(); failed == nil {
			err = errors.Join(err, operator.Close(ctx))
		}
	}
	return err
}

// operate runs a call that only package admin has.
func operate[R any](m *Module, call func(*admin.Client) (R, error)) (result R, err error) {
	if m.IsClosing() {
		return result, keepblox.ErrClosing
	}
	operator, err := m.operator()
	if err != nil {
		return result, err
	}
	return call(operator)
}
