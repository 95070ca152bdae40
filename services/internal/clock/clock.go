// Package clock lets back ends sleep on the machine's clock without outlasting a context.
package clock

import (
	"context"
	"time"
)

// Sleep waits until d has passed or ctx has ended, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
