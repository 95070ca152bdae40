package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Hooks are the game's code for one store of profiles. Any may be nil.
type Hooks[T any] struct {
	// Saving runs in the profile's turn, and is rolled back if it panics.
	Saving func(key string, data *T, ending error)

	// These run on a task of their own, in order for each profile, and may call the library.
	Saved   func(key string, saved T)
	Changed func(key string)
	Ended   func(h *Handle[T], reason error)
}

// hookState is what a session keeps in order to talk to the game.
type hookState struct {
	inSaving  bool
	protected []byte          // the library's edits that no write has copied yet, which OnSaving must not overwrite
	reported  map[string]bool // the topics of the problems that the session has reported
}

const maxReported = 256

// isNews reports whether the session has yet to report a topic, and notes that it now has.
func (h *hookState) isNews(topic string) bool {
	if h.reported[topic] || len(h.reported) >= maxReported {
		return false
	}
	if h.reported == nil {
		h.reported = map[string]bool{}
	}
	h.reported[topic] = true
	return true
}

func (h *hookState) protect(edits []byte) { h.protected = delta.Join(h.protected, edits) }

// noteCopied notes that a write has copied the data.
func (h *hookState) noteCopied() { h.protected = nil }

// whileSaving runs OnSaving, unless an earlier run ended its goroutine and so never returned. Running
// it again would only end the next goroutine too.
func (h *hookState) whileSaving(run func() error) error {
	if h.inSaving {
		return nil
	}
	h.inSaving = true
	err := run()
	h.inSaving = false
	return err
}

// runOnSaving lets the game change the data just before it is copied. Once the session is releasing,
// only the final run is made.
func (p *profile[T]) runOnSaving(final bool) {
	hook := p.store.Hooks.Saving
	if hook == nil || !final && p.Phase() != registry.Open {
		return
	}
	run := func() error {
		return p.unlessOverwriting(func() { hook(p.key.Name, p.live.Data, p.lifecycle.reason) })
	}
	err := p.hooks.whileSaving(func() error { return p.atomically(func() error { return task.Guard(run) }) })
	if err != nil {
		p.reportOnce("hook", "OnSaving", fmt.Errorf("OnSaving was undone: %w", err))
	}
}

// unlessOverwriting runs OnSaving, and returns an error if that has overwritten a change which has yet to be stored.
func (p *profile[T]) unlessOverwriting(hook func()) error {
	if p.hooks.protected == nil {
		hook()
		return nil
	}
	before := p.copyData(false)
	defer p.recycle(before)
	hook()
	if edit := delta.Overwriting(p.hooks.protected, p.live.EditsSince(before)); edit != nil {
		return fmt.Errorf("it overwrote %s, which a purchase, an edit, a trade or mail had just changed, and its next "+
			"run may do so for good; keep state that lives elsewhere with Profile.Attach", shape.FirstEdited(edit))
	}
	return nil
}

// queueOnSaved passes over a record with a journal, because that trade may yet be undone.
// If the record lacks its data, text has that.
func (s *Store[T]) queueOnSaved(key services.Key, r *wire.Record, text *codec.Text) {
	if hook := s.Hooks.Saved; hook != nil && r.Meta.Own.Journal == nil {
		s.RunHook(&s.hookQueue, key, "OnSaved", "saved", func() {
			saved, err := withData(*r, text, s.Runtime.Yield)
			if err != nil {
				return
			}
			if image, err := s.Codec.Open(saved); err == nil {
				hook(key.Name, *image.Data)
			}
		})
	}
}

func (p *profile[T]) queueOnChanged() {
	if hook := p.store.Hooks.Changed; hook != nil {
		p.store.RunHook(&p.store.hookQueue, p.key, "OnChanged", "changed", func() { hook(p.key.Name) })
	}
}

func (p *profile[T]) queueOnEnded(h *Handle[T], reason error) {
	// A session that was stuck is ended twice: from outside, and by its actor if the callback returns.
	queuedBefore := h.endedHook.Swap(true)
	if hook := p.store.Hooks.Ended; hook != nil && !queuedBefore {
		p.store.RunHook(&p.store.hookQueue, p.key, "OnEnded", "", func() { hook(h, reason) })
	}
}

// reportOnce reports a background problem, once for each topic in a session.
func (p *profile[T]) reportOnce(activity, topic string, err error) {
	if p.hooks.isNews(topic) {
		p.store.Report(activity, p.key, err)
	}
}

func (p *profile[T]) reportRepairs(repairs []codec.Repair) {
	for _, repair := range repairs {
		if p.hooks.isNews(repair.Error()) {
			p.store.ReportRepairs(p.key, repair)
		}
	}
}
