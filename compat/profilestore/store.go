package profilestore

import (
	"context"
	"errors"
	"sync"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

var errUnprocessed = errors.New("no message handler called processed")

// Store is a ProfileStore. It is safe for concurrent use.
type Store[T any] struct {
	Name string

	module   *Module
	options  keepblox.StoreOptions[T]
	template []byte
	inner    *keepblox.Store[T]

	mu       sync.Mutex
	profiles map[string]*Profile[T] // until their last write
	handlers []func(d *T, m keepblox.Message, processed func())
}

// New is ProfileStore.New.
func New[T any](m *Module, name string, template T) (*Store[T], error) {
	s := &Store[T]{Name: name, module: m, profiles: map[string]*Profile[T]{}}
	s.options = keepblox.StoreOptions[T]{
		Template: template, OnMessage: s.handle, OnSaving: s.saving, OnSaved: s.saved,
		OnEnded: func(p *keepblox.Profile[T], _ error) { s.ended(p.Key()) },
	}
	var err error
	s.inner, err = keepblox.NewStore(m.server, name, s.options)
	if err != nil {
		return nil, err
	}
	s.template, err = keepblox.MigrateDown(s.options, template, 0)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Params qualify StartSessionAsync. Its context stands in for Cancel.
type Params struct {
	// Steal takes the key without waiting for its owner.
	Steal bool
}

// StartSessionAsync opens a profile. Where ProfileStore returns nil or throws,
// it returns an error that says why.
func (s *Store[T]) StartSessionAsync(ctx context.Context, key string, params ...Params) (*Profile[T], error) {
	var options []keepblox.LoadOption
	for _, p := range params {
		if p.Steal {
			options = append(options, keepblox.Steal())
		}
	}
	inner, err := s.inner.Load(ctx, key, options...)
	if err != nil {
		return nil, err
	}
	info := inner.Info()
	p := &Profile[T]{Profile: inner, ProfileStore: s, FirstSessionTime: info.Created, SessionLoadCount: info.LoadCount}
	p.lastSaved.Store(new(inner.Data()))

	s.mu.Lock()
	earlier := s.profiles[key]
	s.profiles[key] = p
	s.mu.Unlock()
	if earlier != nil {
		earlier.announceEnd()
	}
	if !p.IsActive() { // its hooks may have run before it was listed
		s.ended(key)
	}
	return p, nil
}

// MessageAsync queues a message for a player who is online anywhere or offline,
// and returns once it is stored.
func (s *Store[T]) MessageAsync(ctx context.Context, key string, message any) error {
	return s.inner.Send(ctx, key, message)
}

// MessageHandler adds a handler for all of the store's profiles. Add it before
// the first session: waiting messages are handled while a profile loads.
//
// Handlers get each message in the order in which they were added, until one
// calls processed before it returns. If none does, their changes are undone and
// the message waits for a later session. A handler must not call the library.
func (s *Store[T]) MessageHandler(handler func(d *T, m keepblox.Message, processed func())) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers = append(s.handlers, handler)
}

// RemoveAsync erases a profile and its history, after ending any session on it.
func (s *Store[T]) RemoveAsync(ctx context.Context, key string) error {
	_, err := operate(s.module, func(c *admin.Client) (admin.Erased, error) { return c.Erase(ctx, s.Name, key) })
	return err
}

func (s *Store[T]) handle(d *T, m keepblox.Message) error {
	s.mu.Lock()
	handlers := s.handlers
	s.mu.Unlock()
	for _, handler := range handlers {
		processed := false
		handler(d, m, func() { processed = true })
		if processed {
			return nil
		}
	}
	return errUnprocessed
}

func (s *Store[T]) profile(key string) *Profile[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.profiles[key]
}

func (s *Store[T]) saving(key string, d *T, ending error) {
	// The key's next session may save while it loads, before it is listed.
	if p := s.profile(key); p != nil && !p.over.Load() && (ending != nil || p.IsActive()) {
		p.saving(d, ending)
	}
}

func (s *Store[T]) saved(key string, stored T) {
	if p := s.profile(key); p != nil {
		p.lastSaved.Store(&stored)
		for listener := range p.OnAfterSave.listeners {
			listener(stored)
		}
	}
}

func (s *Store[T]) ended(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.profiles[key]; p != nil && !p.IsActive() {
		delete(s.profiles, key)
		p.announceEnd()
	}
}
