package services

import "context"

// Messaging carries hints between servers. A message may be lost, late or delivered twice, so the
// library uses messages only to act sooner, and never depends on one for correctness.
type Messaging interface {
	// Publish sends a JSON object of at most 900 bytes to a topic of at most 80.
	Publish(ctx context.Context, topic string, payload []byte) error
	// Subscribe returns once later messages will reach deliver; ctx bounds only
	// that. After it has reconnected and may have missed some, the back end
	// delivers a nil payload. Neither deliver nor cancel may block.
	Subscribe(ctx context.Context, topic string, deliver func(payload []byte)) (cancel func(), err error)
}
