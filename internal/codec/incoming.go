package codec

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Incoming is a change that another server has made to a session's stored data.
type Incoming[T any] struct {
	// Image is the data after the change.
	Image  *Image[T]
	before shape.Decoded[T]
}

// Incoming decodes the change from a session's stored data to the data of a later record.
func (c *Codec[T]) Incoming(before *Text, after wire.Record) (*Incoming[T], error) {
	image, err := c.Open(after)
	if err != nil {
		return nil, err
	}
	plain, err := before.Plain()
	if err != nil {
		return nil, err
	}
	decoded, err := c.decode(plain, c.WriteVersion)
	return &Incoming[T]{Image: image, before: decoded}, err
}

var errDiffers = errors.New("the data differs from what is stored")

// TakeIn makes a change in the live data, in place and only where the stored data has changed. The live data must
// be as it was when the earlier data was stored.
func (l *Live[T]) TakeIn(in *Incoming[T]) {
	c, after := l.codec, in.Image.Value
	err := l.Atomically(func() error {
		l.merge(in.before, c.Copy(after, Value[T]{}), false)
		if !c.Same(after, l.Value) {
			return errDiffers
		}
		return nil
	})
	if err != nil {
		// The live data may refer to one value from two places, of which only one has changed.
		l.merge(in.before, c.Copy(after, Value[T]{}), true)
	}
	l.Good = after.Good
}
