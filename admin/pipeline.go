package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
)

// pipeline works on two batches while its caller reads the next, and finishes them in order.
type pipeline struct {
	client  ops.Client
	pending []stage
}

type stage struct {
	worked *task.Future
	finish func() error
}

func (p *pipeline) push(work, finish func() error) error {
	worked := new(task.Future)
	p.client.Runtime.Go(func() { worked.Resolve(work()) })
	p.pending = append(p.pending, stage{worked, finish})
	if len(p.pending) < 2 {
		return nil
	}
	return p.pop(nil)
}

func (p *pipeline) pop(failed error) error {
	first := p.pending[0]
	p.pending = slices.Delete(p.pending, 0, 1)
	_, err := first.worked.Wait(context.Background(), p.client.Runtime) // the work ends when its own context does
	if err := cmp.Or(failed, err); err != nil {
		return err
	}
	return first.finish()
}

// drain waits for all work. After an error it finishes no more of it.
func (p *pipeline) drain(err error) error {
	for len(p.pending) > 0 {
		err = p.pop(err)
	}
	return err
}
