//go:build unix

package torture

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// ledger makes the players' calls and remembers what the games promised.
type ledger struct {
	mu       sync.Mutex
	clock    int64 // rises at each call and each answer; a move's mark is the time of its call
	events   map[string][]event
	played   map[marked]int64 // the session in which a mark may have been made
	receipts map[string]outcome
	deals    []dealing
	tally    map[string]int
	problems map[string]string // one example for each Op
}

type marked struct {
	key  string
	mark int64
}

func newLedger() *ledger {
	return &ledger{
		events: map[string][]event{}, played: map[marked]int64{}, receipts: map[string]outcome{},
		tally: map[string]int{}, problems: map[string]string{},
	}
}

func (l *ledger) count(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally[what]++
}

func (l *ledger) counted(what string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally[what]
}

// enrol makes a key part of the final audit.
func (l *ledger) enrol(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events[key] = nil
}

func (l *ledger) keys() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.events))
}

func (l *ledger) note(e event) {
	l.clock++
	e.back = l.clock
	l.events[e.Key] = append(l.events[e.Key], e)
}

func (l *ledger) call(p *process, r request) reply {
	l.mu.Lock()
	l.clock++
	r.Mark = l.clock
	l.mu.Unlock()

	answer := p.ask(r)

	l.mu.Lock()
	defer l.mu.Unlock()
	ok := answer.Err == ""
	if !ok && !answer.Unknown {
		l.tally["refused"]++
		return answer
	}
	known := inDoubt
	if ok {
		known = granted
		l.tally[string(r.Move)]++
	} else {
		l.tally["in doubt"]++
	}
	switch r.Move {
	case join:
		if ok {
			l.note(event{load: true, session: answer.Session, mark: answer.Data.Mark, called: r.Mark})
		}
		if !answer.Data.Pack.Intact() {
			l.problems["garbled"] = answer.Session.Key + " was loaded with a pack that does not match its seal"
		}
	case buy:
		l.receipts[r.Receipt] = max(l.receipts[r.Receipt], known)
	case deal:
		l.clock++
		l.deals = append(l.deals, dealing{mark: r.Mark, back: l.clock, keys: r.Parties, saw: answer.Saw, inDoubt: !ok})
	case trade:
		l.marked(r.Other, r.Mark, ok)
		l.marked(r.On, r.Mark, ok)
	default:
		l.marked(r.On, r.Mark, ok && r.Move != play)
	}
	return answer
}

func (l *ledger) marked(s session, mark int64, stored bool) {
	l.played[marked{s.Key, mark}] = s.Count
	if stored {
		l.note(event{session: s, mark: mark, called: mark})
	}
}

// hear takes what a game says unasked. A session that ended well has stored its last mark.
func (l *ledger) hear(r reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.Problem != "" {
		l.tally["problem: "+r.Problem]++
		l.problems[r.Problem] = r.Err
		return
	}
	l.tally[r.Ended]++
	if r.Err == "" {
		l.note(event{session: r.Session, mark: r.Data.Mark, called: r.Data.Mark})
	}
}

// check judges the whole run, once every game has exited.
func (l *ledger) check(holdings map[string]Goods) error {
	errs := []error{checkGoods(holdings, l.receipts), checkDeals(l.deals)}
	for key, events := range l.events {
		for i, e := range events {
			events[i].playedIn = l.played[marked{key, e.mark}]
		}
		errs = append(errs, checkHistory(key, events))
	}
	// No fault here damages data, so none of these has an excuse.
	for _, op := range []string{"internal", "quarantine", "refused", "repair", "message", "hook", "garbled"} {
		if example, seen := l.problems[op]; seen {
			errs = append(errs, errors.New("a game reported: "+example))
		}
	}
	return errors.Join(errs...)
}
