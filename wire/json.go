package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient reads JSON that has passed through Luau, where a whole number may be
// spelled 1.75e9 and an empty table of any kind is [].
var lenient = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(wholeNumber),
		json.UnmarshalFromFunc(emptyListAs[Meta]),
		json.UnmarshalFromFunc(emptyListAs[Own]),
		json.UnmarshalFromFunc(emptyObjectAs[[]int64]),
		json.UnmarshalFromFunc(emptyObjectAs[[]string]),
		json.UnmarshalFromFunc(emptyObjectAs[[]jsontext.Value]),
	)),
)

func unmarshal[T any](text []byte, into *T) error { return json.Unmarshal(text, into, lenient) }

func parse[T any](text []byte) (T, error) {
	var v T
	err := unmarshal(text, &v)
	return v, err
}

var unchecked = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// marshal encodes this package's own types, which hold only checked text.
func marshal[T any](v T) []byte {
	text, err := json.Marshal(v, unchecked)
	if err != nil {
		panic(fmt.Errorf("wire: encoding %T: %w", v, err))
	}
	return text
}

// spliced encodes a struct that has members, with one more at its start.
func spliced[T any](opening string, value []byte, rest *T) []byte {
	others := marshal(rest)
	others[0] = ','
	return bytes.Join([][]byte{[]byte(opening), value, others}, nil)
}

func wholeNumber(dec *jsontext.Decoder, n *int64) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	*n, err = token.Int()
	if err == nil {
		return nil
	}
	f, err := token.Float()
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= math.MaxInt64 {
		return fmt.Errorf("%s is not a 64-bit whole number", token)
	}
	*n = int64(f)
	return nil
}

func emptyListAs[T any](dec *jsontext.Decoder, _ *T) error {
	if dec.PeekKind() != '[' {
		return errors.ErrUnsupported
	}
	return json.UnmarshalDecode(dec, new([0]struct{}))
}

func emptyObjectAs[T any](dec *jsontext.Decoder, _ *T) error {
	if dec.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	return json.UnmarshalDecode(dec, new(struct{}), json.RejectUnknownMembers(true))
}

// place is where a value lies in the text that was decoded. It spares a large value from being copied.
type place struct{ start, end int64 }

func (p *place) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	p.end = dec.InputOffset()
	p.start = p.end - int64(len(value))
	return err
}

func (p place) in(text []byte) jsontext.Value { return text[p.start:p.end:p.end] }

// IsTable reports whether JSON text is an object or a list.
func IsTable(text jsontext.Value) bool { return text.Kind() == '{' || text.Kind() == '[' }

func isAbsent(text jsontext.Value) bool { return len(text) == 0 || text.Kind() == 'n' }

// with returns a new slice, so that whoever shares the old one is undisturbed.
func with[T any](list []T, more ...T) []T { return append(list[:len(list):len(list)], more...) }

func without[T any](list []T, drop func(T) bool) []T {
	kept := make([]T, 0, len(list))
	for _, item := range list {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}
