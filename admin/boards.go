package admin

import (
	"context"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// board is a leaderboard's ordered store, and the part of its name after the store's.
type board struct{ name, suffix string }

const boardMark = "__"

func boardsOf(op *ops.Op, store string) (boards []board, err error) {
	stores, err := ops.Retry(op, services.DataList, op.Backend.Data.Stores)
	if err != nil {
		return nil, err
	}
	// The boards of a store "A__B" also start with "A__", but do not belong to the store "A".
	ofOtherStore := func(name string) bool {
		return slices.ContainsFunc(stores, func(other string) bool {
			return len(other) > len(store) && strings.HasPrefix(name, other+boardMark)
		})
	}
	// If a board's name would be too long, a digest stands for the store's name in it. So there are two prefixes.
	for _, prefix := range []string{store + boardMark, names.Beside(store, boardMark, 0)} {
		names, err := ops.Retry(op, services.OrderedList, func(ctx context.Context) ([]string, error) {
			return op.Backend.Ordered.Boards(ctx, prefix)
		})
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !ofOtherStore(name) {
				boards = append(boards, board{name, name[len(prefix)-len(boardMark):]})
			}
		}
	}
	return boards, nil
}

type score struct {
	Board string `json:"board"`
	Value int64  `json:"value"`
}

func scoresOf(op *ops.Op, key services.Key) ([]score, error) {
	boards, err := boardsOf(op, key.Store)
	if err != nil {
		return nil, err
	}
	scores := make([]score, len(boards))
	err = op.Parallel(len(boards), fewAtOnce, func(op *ops.Op, i int) (err error) {
		scores[i], err = ops.Retry(op, services.OrderedRead, func(ctx context.Context) (score, error) {
			value, found, err := op.Backend.Ordered.Score(ctx, services.Key{Store: boards[i].name, Name: key.Name})
			if !found {
				return score{}, err
			}
			return score{boards[i].name, value}, err
		})
		return err
	})
	return slices.DeleteFunc(scores, func(s score) bool { return s.Board == "" }), err
}
