package ops

import (
	"slices"
	"sync"
)

// Cleanups holds what a shutdown must stop for the game, such as its watches of documents.
type Cleanups struct {
	mu    sync.Mutex
	stops []*func()
	ended bool
}

// Add has the shutdown call stop. It returns a function that calls stop sooner.
func (c *Cleanups) Add(stop func()) func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		stop()
		return stop
	}
	c.stops = append(c.stops, &stop)
	return func() {
		stop()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stops = slices.DeleteFunc(c.stops, func(other *func()) bool { return other == &stop })
	}
}

// Run stops everything, and whatever is added later.
func (c *Cleanups) Run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stop := range c.stops {
		(*stop)()
	}
	c.stops, c.ended = nil, true
}
