package shape

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Problem is something wrong with one part of the data or of its type.
type Problem struct {
	Path   string // such as Data.inventory[12].name; indices count from 0
	Reason string
}

func (p *Problem) Error() string { return p.Path + ": " + p.Reason }

const rootPath = "Data"

// step is one part of a path: an index, or a name when index is negative.
type step struct {
	name  string
	index int
}

type trail []step

func (t *trail) pushName(name string) { *t = append(*t, step{name, -1}) }
func (t *trail) pushIndex(i int)      { *t = append(*t, step{index: i}) }
func (t *trail) pop()                 { *t = (*t)[:len(*t)-1] }

func (t trail) problem(reason string) *Problem {
	const shown = 32 // steps
	var path strings.Builder
	path.WriteString(rootPath)
	for _, s := range t[:min(len(t), shown)] {
		if s.index < 0 {
			path.WriteString(nameStep(s.name))
		} else {
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		}
	}
	if len(t) > shown {
		path.WriteString("...")
	}
	return &Problem{path.String(), reason}
}

// nameStep quotes all but plain names, because players choose some of them
// and paths go into logs.
func nameStep(name string) string {
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || len(name) > excerptBytes || strings.ContainsFunc(name, odd) {
		return "[" + strconv.Quote(excerpt(name)) + "]"
	}
	return "." + name
}

const excerptBytes = 64

func excerpt(s string) string {
	if len(s) > excerptBytes {
		return s[:excerptBytes] + "..."
	}
	return s
}

// lastName returns the last step that is a name, or "".
func (t trail) lastName() string {
	for _, s := range slices.Backward(t) {
		if s.index < 0 {
			return s.name
		}
	}
	return ""
}

// strings returns the steps, with each index in decimal.
func (t trail) strings() []string {
	steps := make([]string, len(t))
	for i, s := range t {
		steps[i] = s.name
		if s.index >= 0 {
			steps[i] = strconv.Itoa(s.index)
		}
	}
	return steps
}
