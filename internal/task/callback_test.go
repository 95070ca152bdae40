package task_test

import (
	"errors"
	"testing"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
)

func TestCallbackIsFoundAtAnyDepthAndOnlyOnItsOwnGoroutine(t *testing.T) {
	var descend func(int) error
	descend = func(depth int) error {
		if depth == 0 {
			return task.Outside()
		}
		return descend(depth - 1)
	}
	for depth := range 150 {
		if err := task.Guard(
			func() error { return descend(depth) },
		); !errors.Is(err, errs.ErrReentrant) ||
			descend(depth) != nil {
			t.Fatalf("at depth %d: inside %v, outside %v", depth, err, descend(depth))
		}
	}
	elsewhere := make(chan error)
	if err := task.Guard(func() error { go func() { elsewhere <- task.Outside() }(); return <-elsewhere }); err != nil {
		t.Fatal(err)
	}
}
