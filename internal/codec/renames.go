package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// A Rename with a misspelt name would silently reset a field, and the mistake shows only once the migration has
// run. So each Rename must be recorded for the migration that called it. But it is called on a plain map, which
// does not lead to that migration. Rename therefore adds a note to the log of every migration that is running in
// the process, and each migration picks out the notes about its own objects.

// renameNote is one call of Rename.
type renameNote struct {
	object   object // read only by the migration whose data it is
	from, to string
	// lookalike is the stored name that a missing source was probably meant to be.
	lookalike string
}

// renameLog collects the notes for one run of the migrations.
type renameLog struct {
	moved, missed []renameNote
}

// running holds the log of each migration step that is running. count lets Rename skip the lock when none is.
var running struct {
	sync.Mutex
	logs  []*renameLog
	count atomic.Int32
}

// Rename moves a member of an object, if it is there.
func Rename(data map[string]any, from, to string) {
	value, found := data[from]
	if found {
		delete(data, from)
		data[to] = value
	}
	// A protobuf message may name the member in its list of choices too.
	chosen, _ := data[shape.ChosenMember].([]any)
	if i := slices.Index(chosen, any(from)); i >= 0 {
		chosen[i] = to
	}
	if running.count.Load() == 0 {
		return
	}
	note := renameNote{object: data, from: from, to: to}
	if !found {
		note.lookalike = lookalike(data, from, to)
	}
	if found || note.lookalike != "" {
		publish(note)
	}
}

// lookalike returns a name other than the target that differs from the source
// only in case, or as protobuf's two names for a field do.
func lookalike(data object, from, to string) (least string) {
	plain := func(name string) string { return strings.ReplaceAll(name, "_", "") }
	source := plain(from)
	for name := range data {
		if name != to && strings.EqualFold(plain(name), source) && (least == "" || name < least) {
			least = name
		}
	}
	return least
}

func publish(note renameNote) {
	const maxNotes = 1 << 20 // bounds the log of a migration that never returns
	running.Lock()
	defer running.Unlock()
	for _, log := range running.logs {
		switch {
		case len(log.moved)+len(log.missed) >= maxNotes:
		case note.lookalike == "":
			log.moved = append(log.moved, note)
		default:
			log.missed = append(log.missed, note)
		}
	}
}

// record collects notes while step runs.
func (l *renameLog) record(step func() error) error {
	running.Lock()
	running.logs = append(running.logs, l)
	running.count.Add(1)
	running.Unlock()
	defer func() {
		running.Lock()
		defer running.Unlock()
		running.logs = slices.DeleteFunc(running.logs, func(other *renameLog) bool { return other == l })
		running.count.Add(-1)
	}()
	return step()
}

func addressOf(data object) uintptr { return reflect.ValueOf(data).Pointer() }

// checkSources is called after each step. A missing source is normal, as not every player has every field. But
// if the data still has a name that resembles the source, the Rename was probably misspelt, and is refused.
func (l *renameLog) checkSources(data object) error {
	missed := l.missed
	l.missed = nil
	if len(missed) == 0 {
		return nil
	}
	own := map[uintptr]bool{}
	collectObjects(reflect.ValueOf(data), own)
	for _, note := range missed {
		if !own[addressOf(note.object)] {
			continue
		}
		if _, left := note.object[note.lookalike]; left {
			return fmt.Errorf("Rename(%q, %q) found no %q, but %q is stored; check its spelling",
				note.from, note.to, note.from, note.lookalike)
		}
	}
	return nil
}

// collectObjects adds the address of each map and list in v.
func collectObjects(v reflect.Value, found map[uintptr]bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Map && v.Kind() != reflect.Slice || found[v.Pointer()] {
		return
	}
	found[v.Pointer()] = true
	for _, inner := range v.Seq2() {
		collectObjects(inner, found)
	}
}

// targetsIn returns a function that reports whether a Rename made the member of data at a path.
func (l *renameLog) targetsIn(data object) func(path []string) bool {
	if len(l.moved) == 0 {
		return nil
	}
	type target struct {
		object uintptr
		name   string
	}
	targets := sync.OnceValue(func() map[target]bool {
		all := map[target]bool{}
		for _, note := range l.moved {
			all[target{addressOf(note.object), note.to}] = true
		}
		return all
	})
	return func(path []string) bool {
		last := len(path) - 1
		parent := reflect.ValueOf(data)
		for _, step := range path[:last] {
			parent = child(parent, step)
		}
		return parent.Kind() == reflect.Map && targets()[target{parent.Pointer(), path[last]}]
	}
}

// child returns the member or the item of v that a step names, or the zero Value.
func child(v reflect.Value, step string) (found reflect.Value) {
	switch index, err := strconv.Atoi(step); {
	case v.Kind() == reflect.Map && v.Type().Key() == reflect.TypeFor[string]():
		found = v.MapIndex(reflect.ValueOf(step))
	case v.Kind() == reflect.Slice && err == nil && index >= 0 && index < v.Len():
		found = v.Index(index)
	}
	if found.Kind() == reflect.Interface {
		return found.Elem()
	}
	return found
}

func misspeltTarget(problem error) error {
	return fmt.Errorf("%w: a Rename leads to %w; check its spelling, or remove the field in a later migration",
		errs.ErrMigration, problem)
}
