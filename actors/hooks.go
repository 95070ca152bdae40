package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Hooks are the game's code for one store. Any may be nil.
type Hooks[T any] struct {
	// These two run in the profile's turn, and roll back when they fail.
	Saving  func(key string, data *T, ending error)
	Message func(key string, data *T, letter wire.Letter) error

	// These run apart from the library, in order for each profile.
	Saved   func(key string, saved T)
	Changed func(key string)
	Ended   func(h *Handle[T], reason error)
}

// hook runs game code that may call the library, and reports its panic.
func (s *Store[T]) hook(queue *task.SerialQueue, key services.Key, name, topic string, run func()) {
	queue.Do(s.Runtime, &s.Env.Hooks, topic, func() {
		if err := task.Catch(run); err != nil {
			s.Report("hook", key, fmt.Errorf("%s: %w", name, err))
		}
	})
}

func (p *Profile[T]) saved(r wire.Record) {
	if hook := p.store.Hooks.Saved; hook != nil && r.Meta.Own.Journal == nil {
		r := r // only this branch pays for the copy on the heap
		p.store.hook(&p.hooks, p.key, "OnSaved", "saved", func() {
			if image, err := p.store.Codec.Open(r); err == nil {
				hook(p.key.Name, *image.Data)
			}
		})
	}
}

func (p *Profile[T]) changedOutside() {
	if hook := p.store.Hooks.Changed; hook != nil {
		p.store.hook(&p.hooks, p.key, "OnChanged", "changed", func() { hook(p.key.Name) })
	}
}

func (p *Profile[T]) announceEnd(h *Handle[T], reason error) {
	if hook := p.store.Hooks.Ended; hook != nil {
		p.store.hook(&p.hooks, p.key, "OnEnded", "", func() { hook(h, reason) })
	}
}
