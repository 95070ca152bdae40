package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// storeLines stores each line, or marks it as unchanged or skipped. With verify it reads each one back.
func (c *Client) storeLines(ctx context.Context, store string, lines []line, o ImportOptions, verify bool) error {
	// Where calls are rationed, a whole batch would outlast one deadline.
	size := batchLines
	if c.client.Backend.Budget != nil {
		size = 16
	}
	for lines := range slices.Chunk(lines, size) {
		err := c.parallel(ctx, len(lines), manyAtOnce, func(op *ops.Op, i int) error {
			l := &lines[i]
			if l.skipped != nil {
				return nil
			}
			var err error
			l.unchanged, err = operator.Import{
				Key:       services.Key{Store: store, Name: l.Key},
				Value:     l.Value,
				Record:    l.record,
				Foreign:   l.Foreign,
				Archive:   l.Archive,
				Force:     o.Force,
				Overwrite: o.Overwrite,
				DryRun:    o.DryRun,
				Verify:    verify,
				Same:      sameMeaning,
			}.Run(op)
			return l.skipOrFail(err)
		})
		if err != nil {
			return fmt.Errorf("%w; some keys are stored, so run it again to finish: %w", err, errs.ErrUnknownOutcome)
		}
	}
	return nil
}

// keyErrors are about one key alone, so a long operation skips that key and goes on.
var keyErrors = []error{
	ErrExists, ErrNeedsForce, ErrRefused, services.ErrRefused,
	errs.ErrInUse, errs.ErrFull, errs.ErrSchema, errs.ErrNotFound, errs.ErrForeign,
}

// skipOrFail marks the line as skipped if err is one of keyErrors, and returns any other error.
func (l *line) skipOrFail(err error) error {
	for _, keyError := range keyErrors {
		if errors.Is(err, keyError) && !errors.Is(err, errs.ErrUnknownOutcome) {
			l.skipped = err
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("key %q: %w", l.Key, err)
	}
	return nil
}
