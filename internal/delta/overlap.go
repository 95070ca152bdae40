package delta

import (
	"iter"
	"slices"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Overwriting returns, as a list of one, the first of the later edits that changes what an earlier edit has
// changed. It returns nil if there is none. Both lists must be valid, and either may be nil.
//
// A change inside an item does not overwrite a splice of its list.
func Overwriting(earlier, later []byte) []byte {
	// above has the paths of the earlier edits and of all that contains them, and set the paths that they set whole.
	above, set := map[string]bool{}, map[string]bool{}
	for _, e := range readEdits(earlier) {
		paths := e.paths()
		for _, path := range paths {
			above[path] = true
		}
		if !e.at.Exists() {
			set[paths[len(paths)-1]] = true
		}
	}
	for object, e := range readEdits(later) {
		paths := e.paths()
		if above[paths[len(paths)-1]] || slices.ContainsFunc(paths, func(path string) bool { return set[path] }) {
			return slices.Concat([]byte("["), object.Text(), []byte("]"))
		}
	}
	return nil
}

// readEdits visits a valid list of edits.
func readEdits(list []byte) iter.Seq2[outline.Value, edit] {
	return func(yield func(outline.Value, edit) bool) {
		if list == nil {
			return
		}
		for object := range new(outline.Outline).ReadValid(list).All() {
			if e, err := readEdit(object); err == nil && !yield(object, e) {
				return
			}
		}
	}
}

// paths returns a name for each place on the way to the edit's own, from the root on.
func (e edit) paths() []string {
	paths := []string{""}
	for step := range e.path.All() {
		paths = append(paths, paths[len(paths)-1]+string(step.Text())+",")
	}
	return paths
}
