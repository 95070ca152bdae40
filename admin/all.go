package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Job is a change to every profile of a store.
type Job struct {
	// ID names the job, in at most 100 bytes. It changes each profile once, however often it runs.
	ID string
	// Patch returns an RFC 6902 patch for one profile's data, or nil to leave it.
	// It may run several times for a key, and for several keys at once. An online
	// player's data may have moved on, so guard what was read with a "test": the
	// patch is then asked for again. An error skips the key.
	Patch func(key string, data jsontext.Value) (jsontext.Value, error)
	// PerSecond limits how many keys are worked on. The default is 100.
	PerSecond float64
	// Prefix narrows the keys. Force is as in [EditOptions].
	Prefix string
	Force  bool
	// SchemaVersion, if not nil, is that of the data for which Patch was written.
	// A profile at another is skipped, and a later run tries it again.
	SchemaVersion *int64
	// Checkpoint, if set, gets a cursor after each page. A run that is given the
	// last one as Cursor goes on from there; without it, it reads the store again.
	Checkpoint func(cursor string)
	Cursor     string
	Watcher
}

// jobTries is how often a job offers a patch to one profile. A record remembers only its latest answers to
// patches, and a later run needs the answer to each try, so this stays well under that number.
const jobTries = 5

// EditAll runs a job on online and offline profiles alike, as [Client.Edit] does on one.
func (c *Client) EditAll(ctx context.Context, store string, job Job) (Tally, error) {
	where, tally := services.Key{Store: store}, counter{Watcher: job.Watcher}
	err := cmp.Or(c.checkStore(store), names.Check("job's id", job.ID, 100))
	job.PerSecond = cmp.Or(job.PerSecond, 100)
	if job.Patch == nil || job.PerSecond < 0.01 || math.IsNaN(job.PerSecond) {
		err = invalid("a job needs a Patch function, and a PerSecond of at least 0.01")
	}
	if err != nil {
		return Tally{}, fail("edit", where, err)
	}
	gap := time.Duration(float64(time.Second) / job.PerSecond)
	listing := services.Listing{Store: store, Prefix: job.Prefix, Cursor: job.Cursor, Limit: 100, Values: true}
	err = c.audited(ctx, "edit-all", where, "job "+job.ID, func() error {
		return fail("edit", where, c.scan(ctx, listing, func(page services.Page) error {
			lines, err := c.editPage(ctx, store, job, page.Items, gap)
			if err != nil {
				return fmt.Errorf("%w; run the job again to finish: %w", err, errs.ErrUnknownOutcome)
			}
			tally.count(store, lines)
			if job.Checkpoint != nil && page.Next != "" {
				job.Checkpoint(page.Next)
			}
			return nil
		}))
	})
	return tally.Tally, err
}

// editPage runs the job on those of a page's keys that still need it. Each starts one gap after the one before.
func (c *Client) editPage(
	ctx context.Context, store string, job Job, items []services.Item, gap time.Duration,
) ([]line, error) {
	lines := make([]line, len(items))
	var due []*line
	for i, item := range items {
		record, err := wire.Parse(item.Entry.Value)
		done := record.SessionState().Receipts.Has(operator.PatchID(job.try(0).ID))
		lines[i] = line{Key: item.Name, skipped: err, unchanged: done || !record.Exists()}
		if err == nil && !lines[i].unchanged {
			due = append(due, &lines[i])
		}
	}
	var k checker
	err := c.runOp(ctx, func(op *ops.Op) (err error) {
		k, err = newChecker(op, store, job.Force)
		return err
	})
	if err != nil {
		return nil, err
	}
	pacer := pacer{next: c.client.Runtime.Elapsed(), gap: gap}
	background := c.client.NewOp(ctx, ops.PriorityBackground)
	return lines, background.Parallel(len(due), fewAtOnce, func(op *ops.Op, i int) error {
		if err := op.Pause(pacer.wait(op.Runtime.Elapsed())); err != nil {
			return err
		}
		return c.runOp(ctx, func(op *ops.Op) error { return job.run(op, store, k, due[i]) })
	})
}

func (j Job) try(n int) EditOptions {
	return EditOptions{ID: fmt.Sprintf("job/%s/%d", j.ID, n), SchemaVersion: j.SchemaVersion}
}

// run applies the job to one key. Each try has an id of its own, and a patch must not be applied under two of them.
// So the next try is made only once the refusal of this one is stored. A later run of the job then goes through the
// same ids, and stops where this one did.
func (j Job) run(op *ops.Op, store string, k checker, l *line) error {
	patchFor := func(data []byte) (patch []byte, err error) {
		err = task.Guard(func() (err error) {
			patch, err = j.Patch(l.Key, jsontext.Value(data).Clone())
			return err
		})
		if err == nil && patch == nil {
			return nil, operator.ErrNoPatch
		}
		if err == nil {
			err = checkPatch(patch)
		}
		if err != nil {
			// The job's error may match one of the library's, and be acted on as that. So only its text is kept.
			return nil, fmt.Errorf("%w: %v", ErrRefused, err) //nolint:errorlint // see above
		}
		return patch, nil
	}
	for n := 0; ; n++ {
		result, err := j.try(n).patch(services.Key{Store: store, Name: l.Key}, k, patchFor).Run(op)
		switch {
		case result.RefusalStored && n+1 < jobTries:
			// The patch was made for data that has changed since. The owner's next beat will carry the new data.
			if err := op.Pause(op.Config.Heartbeat); err != nil {
				return err
			}
		case errors.Is(err, operator.ErrNoPatch) || err == nil && result.Repeat:
			l.unchanged = true
			return nil
		case errors.Is(err, operator.ErrAnswerGone):
			l.skipped = err
			return nil
		default:
			return l.skipOrFail(err)
		}
	}
}

// pacer hands out start times at least one gap apart. It allows no burst after an idle spell.
type pacer struct {
	mu        sync.Mutex
	next, gap time.Duration
}

func (p *pacer) wait(now time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = max(p.next+p.gap, now)
	return p.next - now
}
