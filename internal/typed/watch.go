package typed

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// pollBeats is the number of heartbeats between a watcher's looks for a change whose notice was lost.
const pollBeats = 20

// watcher follows one document.
type watcher[T any] struct {
	store   *Documents[T]
	key     services.Key
	ctx     context.Context // ends with the watch
	changed func(T)
	queue   task.SerialQueue
	// known is the version that was last shown, or else the one at the start. It is nil if that read failed.
	known atomic.Pointer[services.Version]
}

// Watch calls changed with the document after each change. Changes that come during a call lead to
// one more call.
func (d *Documents[T]) Watch(name string, changed func(T)) (stop func(), err error) {
	if err := names.Check("key", name, d.Backend.Traits.KeyBytes); err != nil {
		return nil, err
	}
	if d.Backend.Traits.Outsider {
		return nil, fmt.Errorf("%w: this back end delivers no notices", errors.ErrUnsupported)
	}
	if err := task.Outside(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(d.Life)
	w := &watcher[T]{store: d, key: services.Key{Store: d.Name, Name: name}, ctx: ctx, changed: changed}
	subscription := notice.Listen(d.Client, names.DocumentTopic(d.Name, name), func([]byte) { w.show() })
	// The caller expects to hear of a change that follows this call. So it waits for the version to
	// compare with and for the subscription, but only briefly, as a service may be down.
	soon, stopWaiting := task.Within(ctx, d.Runtime, d.Config.Heartbeat)
	defer stopWaiting()
	if entry, err := d.NewOp(soon, ops.PriorityCaller).TryGet(w.key); err == nil {
		w.known.CompareAndSwap(nil, &entry.Version)
	}
	subscription.Await(soon, d.Runtime)
	d.Runtime.Go(w.poll)
	return d.Cleanups.Add(func() {
		cancel()
		subscription.End()
	}), nil
}

// show reads the document and passes it to the game.
func (w *watcher[T]) show() {
	w.queue.Do(w.store.Runtime, &w.store.Hooks, w.key, "changed", func() {
		data, version, err := w.store.read(w.ctx, w.key.Name)
		// A version that cannot be opened is reported once. One that could not be read is tried again.
		if err == nil || version != "" && !errors.Is(err, errs.ErrTimeout) {
			w.known.Store(&version)
		}
		if err == nil {
			w.store.callHook(w.key, "a watcher", func() { w.changed(*data) })
		} else if w.ctx.Err() == nil && !errors.Is(err, errs.ErrClosing) {
			w.store.Report("watch", w.key, err)
		}
	})
}

// poll shows the changes that no notice told of, until the watch ends.
func (w *watcher[T]) poll() {
	op := w.store.NewOp(w.ctx, ops.PriorityBackground)
	for op.Pause(pollBeats*op.Config.Heartbeat) == nil && !w.store.Closed.Load() {
		entry, err := op.TryGet(w.key)
		if known := w.known.Load(); err == nil && (known == nil || *known != entry.Version) {
			w.show()
		}
	}
}
