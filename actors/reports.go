package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

const maxReported = 256

// news reports whether this session has yet to mention a topic.
func (p *Profile[T]) news(topic string) bool {
	if p.reported[topic] || len(p.reported) >= maxReported {
		return false
	}
	if p.reported == nil {
		p.reported = map[string]bool{}
	}
	p.reported[topic] = true
	return true
}

// report passes on a problem, once for each topic in a session.
func (p *Profile[T]) report(op, topic string, err error) {
	if p.news(topic) {
		p.store.Report(op, p.key, err)
	}
}

func (p *Profile[T]) reportRepairs(repairs []codec.Repair) {
	for _, repair := range repairs {
		if p.news(repair.Error()) {
			p.store.repaired(p.key, repair)
		}
	}
}

func (s *Store[T]) repaired(key services.Key, repairs ...codec.Repair) {
	for _, repair := range repairs {
		s.Report("repair", key, fmt.Errorf("stored with a repair: %w", &repair))
		s.Observe(ops.Event{Kind: ops.Repaired, Store: key.Store})
	}
}
