package admin

import (
	"bytes"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/outline"
)

// Change is one difference between two values. Before is nil for something
// added, and After for something removed.
type Change struct {
	// Path is a JSON Pointer. The index of a removed element is the one it had.
	Path   string         `json:"path"`
	Before jsontext.Value `json:"before,omitzero"`
	After  jsontext.Value `json:"after,omitzero"`
}

// Compare lists the differences in meaning between two JSON values. Order of
// members, spelling and the kind of an empty table do not count; every digit does.
// The changes share memory with the values.
func Compare(before, after jsontext.Value) []Change {
	if bytes.Equal(before, after) {
		return nil
	}
	old, next := parts.Of(before), parts.Of(after)
	if old.Kind() == 0 || next.Kind() == 0 {
		return []Change{{Before: before, After: after}}
	}
	var d differ
	d.values("", old, next)
	return d
}

func sameMeaning(a, b jsontext.Value) bool { return len(Compare(a, b)) == 0 }

type differ []Change

func (d *differ) values(path jsontext.Pointer, before, after outline.Value) {
	switch kind := before.Kind(); {
	case parts.Same(before, after):
	case isObject(before) && isObject(after):
		for _, pair := range changedMembers(before, after) {
			d.values(path.AppendToken(string(pair.name())), pair.before, pair.after)
		}
	case kind == '[' && after.Kind() == '[':
		for _, pair := range changedItems(before, after) {
			d.values(path.AppendToken(strconv.Itoa(pair.index)), pair.before, pair.after)
		}
	case kind == '"' && after.Kind() == '"' && bytes.Equal(before.Unquoted(), after.Unquoted()):
	case kind == '0' && after.Kind() == '0' && sameNumber(before.Text(), after.Text()):
	default:
		*d = append(*d, Change{string(path), parts.OneLine(before.Text()), parts.OneLine(after.Text())})
	}
}

// isObject includes the empty list, which is how Roblox spells an empty map.
func isObject(p outline.Value) bool { return p.Kind() == '{' || p.Kind() == '[' && p.IsEmpty() }

func sameNumber(a, b jsontext.Value) bool {
	return nearestFloat(a) == nearestFloat(b) && number(a).Cmp(number(b)) == 0
}

func nearestFloat(text jsontext.Value) float64 {
	f, _ := strconv.ParseFloat(string(text), 64) // a number that is out of range gives an infinity
	return f
}

func number(text jsontext.Value) *big.Float {
	n, _, err := big.ParseFloat(string(text), 10, 512, big.ToNearestEven)
	if err != nil {
		return new(big.Float).SetInf(text[0] == '-')
	}
	return n
}
