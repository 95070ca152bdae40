package admin

import (
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/conform"
	"github.com/keepblox-go/keepblox/internal/jsonpatch"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// checker applies patches when no game is there to check them. It is safe for concurrent use.
type checker struct {
	// types are the store's recorded types, by schema version.
	types map[int64]func() (*conform.Type, error)
	// guesses says that the old data stands in for the type wherever that says nothing.
	guesses bool
}

// newChecker reads a store's recorded types. With force, it checks only what no game could load.
//
// A mailed patch's refusal is stored for good, so a failed read must not become one. The types are therefore read
// before the edit begins.
func newChecker(op *ops.Op, store string, force bool) (checker, error) {
	if force {
		return checker{}, nil
	}
	entry, err := catalog.Read(op, store)
	if err != nil && !errors.Is(err, services.ErrRefused) { // a key for Open Cloud may be limited to the game's stores
		return checker{}, fmt.Errorf("reading the store's type: %w", err)
	}
	k := checker{types: map[int64]func() (*conform.Type, error){}, guesses: true}
	for _, t := range entry.Types {
		k.types[t.Version] = sync.OnceValues(func() (*conform.Type, error) { return conform.Compile([]byte(t.Schema)) })
	}
	return k, nil
}

// patched returns data of a schema version with the patch applied. Its errors match ErrRefused.
func (k checker) patched(data, patch []byte, schemaVersion int64) ([]byte, error) {
	after, err := jsonpatch.Apply(data, patch)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	next := parts.Of(after)
	if !wire.IsTable(after) || next.Kind() == 0 || next.Depth() > shape.MaxDepth {
		return nil, fmt.Errorf("%w: the data must be an object or a list, at most %d levels deep",
			ErrRefused, shape.MaxDepth)
	}
	unjudged, err := k.checkType(data, after, schemaVersion)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; correct the patch, or force the edit if the game has changed its type",
			ErrRefused, err)
	}
	if !k.guesses || unjudged == nil {
		return after, nil
	}
	root := editedValue{before: parts.Of(data), after: next, isStruct: true, only: placesOf(unjudged)}
	if risk := root.risk(); risk != "" {
		return nil, fmt.Errorf("%w: %s, so the game may be unable to load the player; "+
			"if the game's type allows it, force the edit", ErrRefused, risk)
	}
	return after, nil
}

// checkType checks a change against the recorded type, and returns the places of which that says nothing.
func (k checker) checkType(before, after []byte, schemaVersion int64) ([]jsontext.Pointer, error) {
	compile, recorded := k.types[schemaVersion]
	if !recorded {
		return []jsontext.Pointer{""}, nil
	}
	t, err := compile()
	if err != nil {
		return nil, fmt.Errorf("the store's recorded type cannot be read: %w", err)
	}
	return t.CheckChange(before, after)
}
