package task

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/keepblox-go/keepblox/services"
)

// NewID returns a random UUID.
func NewID(rt services.Runtime) string {
	return uuid.Must(uuid.NewRandomFromReader(rt)).String() // the runtime's Read never fails
}

// NewToken returns 48 random bits as text. That is enough to tell the writes of one key apart.
func NewToken(rt services.Runtime) string {
	const lastGroup = 24 // where a UUID's last 12 digits start, all of which are random
	return NewID(rt)[lastGroup:]
}

// Fraction returns a random number from 0 up to 1.
func Fraction(rt services.Runtime) float64 {
	var random [8]byte
	_, _ = rt.Read(random[:]) // never fails
	return float64(binary.LittleEndian.Uint64(random[:])>>11) / (1 << 53)
}

// Backoff spaces the tries of one operation. Its jitter keeps servers that failed
// together from retrying together.
type Backoff struct {
	Least, Most time.Duration
	last        time.Duration
}

// Wait sleeps for up to twice as long as last time.
func (b *Backoff) Wait(ctx context.Context, rt services.Runtime) error {
	b.last = min(max(2*b.last, b.Least), b.Most)
	return Sleep(ctx, rt, rt.NewWaiter(), b.last-time.Duration(Fraction(rt)*float64(b.last/2)))
}
