package typed

import (
	"cmp"
	"errors"
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// decision is what a [group] makes of one version of its document. An update that is neither applied nor
// refused is a repeat, which that version holds already.
type decision[T any] struct {
	base       services.Version
	markNumber int64 // the number that the write's mark has among the record's
	write      commit.Write
	repairs    []codec.Repair
	applied    []*update[T]
	refusals   map[*update[T]]error
}

// step is an update with what is left to do of it.
type step[T any] struct {
	update   *update[T]
	mutation Mutation[T]
}

// newDecision applies the group's updates to a document in order, and leaves out each one that fails.
func (g *group[T]) newDecision(found commit.Found) (*decision[T], error) {
	if g.op.Context().Err() != nil {
		return nil, task.Cause(g.op.Context())
	}
	steps, hasRepeats, err := g.stepsFor(found)
	if err != nil {
		return nil, err
	}
	next := &decision[T]{
		base: found.Version, markNumber: found.Mail.Seen.Writes + 1, refusals: map[*update[T]]error{},
	}
	if len(steps) > 0 {
		if err := g.applyAll(next, found, steps); err != nil {
			return nil, err
		}
	}
	switch {
	case len(next.applied) > 0:
	case hasRepeats:
		next.write = commit.Write{Action: commit.Confirm, MayRewrite: true}
	default:
		next.write = commit.Write{Action: commit.Skip}
	}
	return next, nil
}

// stepsFor returns a step for each update that is still in the group and is not a repeat.
func (g *group[T]) stepsFor(found commit.Found) (steps []step[T], hasRepeats bool, err error) {
	q := g.queue
	q.mu.Lock()
	present := slices.DeleteFunc(slices.Clone(g.members), g.lacks)
	q.mu.Unlock()
	ids := make([][]string, len(present))
	for i, u := range present {
		ids[i] = u.IDs
	}
	uses, err := g.lookup.FindEach(g.op, q.key, once.ListsOf(found.Record), ids)
	if err != nil {
		return nil, false, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, u := range present {
		switch uses[i] {
		case once.Used:
			hasRepeats = true
			continue
		case once.PartlyUsed:
			steps = append(steps, step[T]{u, u.Repeated()})
		case once.Unused:
			steps = append(steps, step[T]{u, u.Mutation})
		}
		u.unproven = false // a write that had landed would have listed all its ids
	}
	return steps, hasRepeats, nil
}

// applyAll fills in a decision's updates, and its write if any of them is applied.
func (g *group[T]) applyAll(next *decision[T], found commit.Found, steps []step[T]) error {
	d := g.queue.store
	doc, _, err := d.openToChange(g.op, g.queue.key, found)
	if err != nil {
		next.refuseAll(steps, err)
		return nil
	}
	apply := g.applier()
	for _, step := range steps {
		err := g.giveTurn(step.update, func() error { return apply(doc, step.mutation) })
		if errors.Is(err, mail.ErrUnknownStore) {
			err = cmp.Or(step.mutation.Outbox.FindStores(g.op), commit.ErrAgain)
		}
		switch {
		case errors.Is(err, errTooSlow), errors.Is(err, commit.ErrAgain):
			return commit.ErrAgain
		case err != nil:
			next.refusals[step.update] = err
		default:
			next.applied = append(next.applied, step.update)
		}
	}
	if len(next.applied) == 0 {
		return nil
	}
	doc.isTemplate = false
	next.write, next.repairs, err = d.writeOf(doc)
	if err != nil && !g.onCaller && !g.encodeEach {
		g.encodeEach = true
		return commit.ErrAgain
	}
	if err != nil {
		next.refuseAll(steps, err)
	}
	return nil
}

func (d *decision[T]) refuseAll(steps []step[T], why error) {
	d.applied = nil
	for _, step := range steps {
		d.refusals[step.update] = why
	}
}

// applier returns the function that applies one update.
func (g *group[T]) applier() func(*decoded[T], Mutation[T]) error {
	d := g.queue.store
	if g.onCaller {
		return d.apply // after a failure the document is thrown away, and the write's own check is enough
	}
	try := d.applyStorable
	if g.encodeEach {
		try = d.applyAndEncode
	}
	return func(doc *decoded[T], mutation Mutation[T]) (err error) {
		d.Watchdog.Run(doc.key, "a callback", func(func()) {
			trial := d.detached(doc)
			err = try(&trial, mutation)
			if err == nil {
				*doc = d.detached(&trial)
			}
		})
		return err
	}
}

// detached returns a document with a copy of its live data.
//
// A callback may put its caller's memory into the data, or keep a part of the data. If later updates changed
// that memory, the caller would see it, and so would the callback when it runs again after a conflict. So a
// callback gets a copy of its own, and the group goes on with a copy of the result.
func (d *Documents[T]) detached(doc *decoded[T]) decoded[T] {
	own, live := *doc, doc.live.Value
	own.live = d.Codec.Live(codec.Value[T]{Data: d.Codec.Clone(live), Unknown: live.Unknown, Good: live.Good})
	return own
}

// applyAndEncode is applyStorable at the cost of a whole encoding. Only that is sure of the compressed size.
func (d *Documents[T]) applyAndEncode(doc *decoded[T], change Change[T]) (err error) {
	doc.state, _, err = change.Apply(&doc.live, doc.state)
	if err == nil {
		_, _, err = d.writeOf(doc)
	}
	return err
}
