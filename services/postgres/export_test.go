package postgres

import (
	"context"

	"github.com/keepblox-go/keepblox/services"
)

const Grace, SettleTime = grace, settleTime

// Tidy does one round of the janitor's work.
func Tidy(ctx context.Context, backend *services.Backend) error {
	return tidy(ctx, backend.History.(history).db)
}

// CheckGrowth makes one check of the tables of beats.
func CheckGrowth(ctx context.Context, backend *services.Backend) {
	backend.Beats.(*watchedBeats).check(ctx)
}
