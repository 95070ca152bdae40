package codec

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// Step moves data between two schema versions, in place. Down may be nil.
type Step struct {
	Up, Down func(map[string]any) error
}

// Steps are the migrations; Steps[n-1] leads from version n-1 to n.
type Steps []Step

func (s Steps) check(writeVersion int) error {
	if writeVersion < 0 || writeVersion > len(s) {
		return fmt.Errorf("%w: WriteVersion is %d; it must be from 0 to %d, the number of migrations",
			errs.ErrInvalid, writeVersion, len(s))
	}
	for i, step := range s {
		if step.Up == nil {
			return fmt.Errorf("%w: migration %d has no Up", errs.ErrInvalid, i+1)
		}
		if step.Down == nil && i >= writeVersion {
			return fmt.Errorf("%w: WriteVersion is %d, so migration %d needs a Down",
				errs.ErrInvalid, writeVersion, i+1)
		}
	}
	return nil
}

// upgraded migrates data of the given version to the newest. mustFit, which may be nil, reports whether a Rename
// made the member at a path. The type must have a field for such a member, or the new name was misspelt.
func (s Steps) upgraded(plain []byte, from int) (newest []byte, mustFit func(path []string) bool, err error) {
	if from >= len(s) {
		return plain, nil, nil
	}
	data, err := parseObject(plain, nil)
	if err != nil {
		return nil, nil, err
	}
	log := new(renameLog)
	err = s.up(from, func(step Step) error {
		if err := log.record(func() error { return step.Up(data) }); err != nil {
			return err
		}
		return log.checkSources(data)
	})
	if err != nil {
		return nil, nil, err
	}
	newest, err = formatObject(data, nil)
	return newest, log.targetsIn(data), err
}

// up calls run for each step above a version.
func (s Steps) up(from int, run func(Step) error) error {
	for n := max(from, 0) + 1; n <= len(s); n++ {
		if err := run(s[n-1]); err != nil {
			return fmt.Errorf("%w: going up to version %d: %w", errs.ErrMigration, n, err)
		}
	}
	return nil
}

func (s Steps) down(data object, to int) error {
	for n := len(s); n > to; n-- {
		if err := s[n-1].Down(data); err != nil {
			return fmt.Errorf("%w: going down from version %d: %w", errs.ErrMigration, n, err)
		}
	}
	return nil
}

type object = map[string]any

func parseObject(plain []byte, pause func()) (object, error) {
	tree, err := shape.Parse(plain, pause)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errs.ErrMigration, err)
	}
	if data, isObject := tree.(object); isObject {
		return data, nil
	}
	if list, _ := tree.([]any); len(list) > 0 {
		return nil, fmt.Errorf("%w: Data is a list, and migrations need an object", errs.ErrMigration)
	}
	return object{}, nil
}

func reparsedObject(data object, pause func()) (object, error) {
	tree, err := shape.Reparsed(data, pause)
	if err != nil {
		return nil, unstorable(err)
	}
	return tree.(object), nil
}

func unstorable(err error) error {
	return fmt.Errorf("%w: its result cannot be stored: %w", errs.ErrMigration, err)
}

func formatObject(data object, pause func()) ([]byte, error) {
	text, err := shape.Format(data, pause)
	if err != nil {
		return nil, unstorable(err)
	}
	return text, nil
}
