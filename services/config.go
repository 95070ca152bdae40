package services

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// Config has the fields of keepblox.Config, which documents them.
type Config struct {
	Renew               time.Duration
	RenewFallback       time.Duration
	Heartbeat           time.Duration
	SnapshotBytes       int
	SnapshotTTL         time.Duration
	Death               time.Duration
	ProfileStoreSteal   time.Duration
	ProfileStoreDead    time.Duration
	LoadTimeout         time.Duration
	CallTimeout         time.Duration
	BackoffMin          time.Duration
	BackoffMax          time.Duration
	WriteBytesPerMinute int
	ShutdownDeadline    time.Duration
}

// specified holds the specification's defaults, which apply where nothing else sets a field.
var specified = Config{
	Renew:               300 * time.Second,
	RenewFallback:       30 * time.Second,
	Heartbeat:           4 * time.Second,
	SnapshotBytes:       1000,
	SnapshotTTL:         900 * time.Second,
	Death:               605 * time.Second,
	ProfileStoreSteal:   40 * time.Second,
	ProfileStoreDead:    630 * time.Second,
	LoadTimeout:         120 * time.Second,
	CallTimeout:         20 * time.Second,
	BackoffMin:          time.Second,
	BackoffMax:          5 * time.Second,
	WriteBytesPerMinute: 3 << 20,
	ShutdownDeadline:    25 * time.Second,
}

// longest is the upper limit of every duration. The library adds settings together, and the limit
// keeps those sums from overflowing.
const longest = 10 * 365 * 24 * time.Hour

// Over fills the zero fields from the parent or else from the specification,
// and checks the result.
func (c Config) Over(parent Config) (Config, error) {
	var problems []error
	span := func(name string, field *time.Duration, inherited, fallback time.Duration) {
		// A bare number such as 300 is that many nanoseconds. Nobody means that, so a duration
		// under a millisecond is refused.
		*field = cmp.Or(*field, inherited, fallback)
		if *field < time.Millisecond || *field > longest {
			problems = append(problems,
				fmt.Errorf("the setting Config.%s is %v; it must be positive, from 1ms to 10 years", name, *field))
		}
	}
	size := func(name string, field *int, inherited, fallback int) {
		*field = cmp.Or(*field, inherited, fallback)
		if *field < 0 {
			problems = append(problems, fmt.Errorf("the setting Config.%s is %d; it must be positive", name, *field))
		}
	}
	span("Renew", &c.Renew, parent.Renew, specified.Renew)
	span("RenewFallback", &c.RenewFallback, parent.RenewFallback, specified.RenewFallback)
	span("Heartbeat", &c.Heartbeat, parent.Heartbeat, specified.Heartbeat)
	size("SnapshotBytes", &c.SnapshotBytes, parent.SnapshotBytes, specified.SnapshotBytes)
	span("SnapshotTTL", &c.SnapshotTTL, parent.SnapshotTTL, specified.SnapshotTTL)
	span("Death", &c.Death, parent.Death, specified.Death)
	span("ProfileStoreSteal", &c.ProfileStoreSteal, parent.ProfileStoreSteal, specified.ProfileStoreSteal)
	span("ProfileStoreDead", &c.ProfileStoreDead, parent.ProfileStoreDead, specified.ProfileStoreDead)
	span("LoadTimeout", &c.LoadTimeout, parent.LoadTimeout, specified.LoadTimeout)
	span("CallTimeout", &c.CallTimeout, parent.CallTimeout, specified.CallTimeout)
	span("BackoffMin", &c.BackoffMin, parent.BackoffMin, specified.BackoffMin)
	span("BackoffMax", &c.BackoffMax, parent.BackoffMax, specified.BackoffMax)
	size("WriteBytesPerMinute", &c.WriteBytesPerMinute, parent.WriteBytesPerMinute, specified.WriteBytesPerMinute)
	span("ShutdownDeadline", &c.ShutdownDeadline, parent.ShutdownDeadline, specified.ShutdownDeadline)
	if len(problems) == 0 && c.Death < 2*c.Renew {
		problems = append(problems,
			fmt.Errorf("the setting Config.Death (%v) must be at least twice Renew (%v)",
				c.Death, c.Renew))
	}
	if len(problems) == 0 && c.BackoffMin > c.BackoffMax {
		problems = append(problems,
			fmt.Errorf("the setting Config.BackoffMin (%v) must not exceed BackoffMax (%v)",
				c.BackoffMin, c.BackoffMax))
	}
	if len(problems) > 0 {
		return c, fmt.Errorf("%w: %w", errs.ErrInvalid, errors.Join(problems...))
	}
	c.RenewFallback = min(c.RenewFallback, c.Renew)
	return c, nil
}
