package keepblox

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/typed"
)

// SharedOptions configure a store of shared documents. The fields mean what
// they do in [StoreOptions].
type SharedOptions[T any] struct {
	Template      T
	Config        Config
	CompressAbove int
	Validate      func(d *T) error
	Migrations    []Migration
	WriteVersion  *int
	// OnMessage may run several times for one message, on any server, and takes
	// effect once. It must change nothing but d and [Message.Outbox].
	OnMessage func(d *T, m Message) error
}

// Shared holds documents that no server owns, such as a guild's bank. Every
// change is a round trip to the back end. It is safe for concurrent use.
type Shared[T any] struct {
	inner typed.Documents[T]
}

// NewShared opens a store of shared documents on a server.
func NewShared[T any](srv *Server, name string, o SharedOptions[T]) (*Shared[T], error) {
	s := new(Shared[T])
	err := StoreOptions[T]{
		Template: o.Template, Config: o.Config, CompressAbove: o.CompressAbove, Validate: o.Validate,
		Migrations: o.Migrations, WriteVersion: o.WriteVersion, OnMessage: o.OnMessage,
	}.configure(&s.inner.Store, srv, name, catalog.Documents)
	if err != nil {
		return nil, fail("open", name, "", err)
	}
	s.inner.Start()
	return s, nil
}

// Name is the store's name.
func (s *Shared[T]) Name() string { return s.inner.Name }

// Read returns a document with all of its mail applied. A missing one is the template.
func (s *Shared[T]) Read(ctx context.Context, key string) (data T, err error) {
	d, err := s.inner.Read(ctx, key)
	if err != nil {
		return data, fail("read", s.Name(), key, err)
	}
	return *d, nil
}

// Update changes a document, all or nothing, and returns once that is stored.
// change runs again if someone else wrote meanwhile, and takes effect once.
func (s *Shared[T]) Update(ctx context.Context, key string, change func(d *T) error, options ...Option) error {
	o, err := collect(options, change != nil)
	if err == nil {
		err = s.inner.Update(ctx, key, mutation(o, change))
	}
	return fail("update", s.Name(), key, err)
}

// Transfer is [Profile.Transfer] from a document: a withdrawal.
func (s *Shared[T]) Transfer(
	ctx context.Context, key string, change func(d *T, out Outbox) error, options ...Option,
) error {
	o, err := collect(options, change != nil)
	if err == nil {
		err = s.inner.Update(ctx, key, transfer(o, &s.inner.Store, change))
	}
	return fail("transfer", s.Name(), key, err)
}

// Send is [Store.Send] to a document.
func (s *Shared[T]) Send(ctx context.Context, key string, body any, options ...Option) error {
	return fail("send", s.Name(), key, send(ctx, &s.inner.Store, key, body, options))
}

// Watch calls changed with the document after changes from any server, until
// stop is called or the server stops. It may skip states, and always reaches the
// latest: at once, or within 20 heartbeats if a notice is lost. changed may call the library.
// Watch returns once it is listening, or after one Heartbeat.
func (s *Shared[T]) Watch(key string, changed func(data T)) (stop func(), err error) {
	if changed == nil {
		return nil, fail("watch", s.Name(), key, errNilCallback)
	}
	stop, err = s.inner.Watch(key, changed)
	return stop, fail("watch", s.Name(), key, err)
}
