package ops

import (
	"sync"

	"github.com/keepblox-go/keepblox/wire"
)

// maxClosedLoans is how many closed loans a server remembers. A late notice about an older one starts that loan
// again, which holds its player for a moment and does no other harm.
const maxClosedLoans = 1 << 14

// Loans passes notices to the loans that a server borrows or lends, by their tokens. It is safe for concurrent use.
type Loans struct {
	mu      sync.Mutex
	byToken map[string]func(wire.Notice) // nil for a loan that is closed
	closed  []string                     // oldest first
}

// Open has a token's notices passed to hear, which must not block. It reports false if the token is known.
func (l *Loans) Open(token string, hear func(wire.Notice)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.byToken[token]; known {
		return false
	}
	if l.byToken == nil {
		l.byToken = map[string]func(wire.Notice){}
	}
	l.byToken[token] = hear
	return true
}

// Tell passes a notice on, and reports whether its loan is open.
func (l *Loans) Tell(n wire.Notice) bool {
	l.mu.Lock()
	hear := l.byToken[n.Loan.Token]
	l.mu.Unlock()
	if hear != nil {
		hear(n)
	}
	return hear != nil
}

// Close ends a token's notices.
func (l *Loans) Close(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byToken[token] == nil {
		return
	}
	l.byToken[token] = nil
	l.closed = append(l.closed, token)
	if len(l.closed) > maxClosedLoans {
		delete(l.byToken, l.closed[0])
		l.closed = l.closed[1:]
	}
}
