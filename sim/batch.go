package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// batcher groups one server's puts and deletes into transactions, as the databases' back ends do.
// A write leaves at once if a worker is free. Otherwise it waits, and all that wait leave together.
type batcher struct {
	// freeAt has the time at which each worker's batch is due back. A fault does not move it.
	freeAt []time.Duration
	// waiting is the batch that has not left yet, if there is one.
	waiting *flight
}

// batches reports whether a call shares a transaction with others. A write that the database refuses
// does not, because the back ends split a refused batch until that write fails alone.
func (m *Model) batches(c *call) bool {
	refused := errors.Is(c.fault.Err, services.ErrRefused)
	return m.BatchWorkers > 0 && c.op&(Put|Delete) != 0 && c.fault.Effect != Crash && !refused
}

// enqueue adds a write to the server's next batch. The first fault that hits any write of a batch
// is the fault of all of them.
func (s *Server) enqueue(c *call) {
	if s.batcher.waiting == nil {
		s.batcher.waiting = s.newBatch()
	}
	batch := s.batcher.waiting
	batch.calls = append(batch.calls, c)
	if batch.fault.Effect == Watch && c.fault.Effect != Watch {
		batch.fault = c.fault
		s.world.delayed++ // the fault may make it land late, and Settle must wait for that
	}
}

// newBatch returns an empty batch, which leaves when the first worker is free.
func (s *Server) newBatch() *flight {
	w, b := s.world, &s.batcher
	worker := slices.Index(b.freeAt, slices.Min(b.freeAt))
	// Work takes no virtual time, so the least wait lets in every write that is sent at this instant.
	wait := max(time.Nanosecond, b.freeAt[worker]-w.Now())
	batch := s.newFlight(Put)
	b.freeAt[worker] = w.Now() + wait + batch.out + batch.back
	w.After(wait, func() {
		b.waiting = nil
		if batch.fault.Effect != Watch {
			w.delayed--
		}
		batch.depart()
	})
	return batch
}
