package shape

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// A load forgives much. It fills an absent field, passes over a null, and rounds a number to its float. So text
// that a person wrote can load, and yet be stored as something else. This file finds where.

// EncodeEveryField is Encode without leaving out the fields that are zero.
func (p *Plan[T]) EncodeEveryField(v *T, kept UnknownFields) (Draft, error) {
	e := newEncoder(nil, MaxDepth)
	e.everyField = true
	return p.encodeWith(e, v, kept)
}

// Altered returns a *Problem for the first part of written that is stored with another value, or nil. stored is
// the encoding of what written loaded as. whole is the same with every field, which shows what a member that is
// not stored stands for.
//
// Order is no part of a value. Nor is the spelling of a number, of an instant, of bytes or of an empty object.
func Altered(written, stored, whole []byte) error {
	var values [3]outline.Value
	for i, text := range [][]byte{written, stored, whole} {
		value, err := new(outline.Outline).Read(text)
		if err != nil {
			return &Problem{rootPath, "not valid JSON: " + err.Error()}
		}
		values[i] = value
	}
	return new(trail).altered(values[0], values[1], values[2])
}

func (t *trail) altered(written, stored, whole outline.Value) error {
	isObject := written.Kind() == '{' || written.Kind() == '[' && written.IsEmpty()
	switch {
	case bytes.Equal(written.Text(), stored.Text()):
		return nil
	case !whole.Exists():
		return t.problem("it would not be stored under this name")
	case isObject && whole.Kind() == '{':
		return t.alteredMember(written, stored, whole)
	case written.Kind() == '[' && whole.Kind() == '[' && len(written.Children()) == len(whole.Children()):
		return t.alteredItem(written, stored, whole)
	case sameScalar(written, whole):
		return nil
	}
	return t.problem(fmt.Sprintf("%s would be stored as %s", excerptOf(written), excerptOf(whole)))
}

func (t *trail) alteredMember(written, stored, whole outline.Value) error {
	inWritten, inStored, inWhole := byName(written), byName(stored), byName(whole)
	for member := range written.All() {
		name := string(member.Name().Unquoted())
		t.pushName(name)
		if err := t.altered(member, inStored[name], inWhole[name]); err != nil {
			return err
		}
		t.pop()
	}
	for member := range stored.All() {
		if name := string(member.Name().Unquoted()); !inWritten[name].Exists() {
			t.pushName(name)
			return t.problem(fmt.Sprintf("the field cannot be absent, and would be stored as %s", excerptOf(member)))
		}
	}
	return nil
}

func (t *trail) alteredItem(written, stored, whole outline.Value) error {
	inWhole := whole.Children()
	inStored := make([]outline.Value, len(inWhole)) // a list of zeros may be left out as a whole
	copy(inStored, stored.Children())
	for i, item := range written.Items() {
		t.pushIndex(i)
		if err := t.altered(item, inStored[i], inWhole[i]); err != nil {
			return err
		}
		t.pop()
	}
	return nil
}

func byName(object outline.Value) map[string]outline.Value {
	members := map[string]outline.Value{}
	if object.Kind() == '{' {
		for name, value := range object.Members() {
			members[string(name.Unquoted())] = value
		}
	}
	return members
}

func excerptOf(v outline.Value) string { return strings.ToValidUTF8(excerpt(string(v.Text())), "") }

func sameScalar(written, stored outline.Value) bool {
	switch from, to := written.Kind(), stored.Kind(); {
	case from == '0' && to == '0':
		return SameNumber(string(written.Text()), string(stored.Text()))
	case from == '"' && to == '"':
		a, b := string(written.Unquoted()), string(stored.Unquoted())
		return a == b || sameInstant(a, b)
	case from == '"' && to == '{':
		content, err := pack.ReadBuffer(stored.Text(), 0)
		return err == nil && base64.StdEncoding.EncodeToString(content) == string(written.Unquoted())
	}
	return bytes.Equal(written.Text(), stored.Text())
}

func sameInstant(a, b string) bool {
	x, xOK := parseExactTime(a)
	y, yOK := parseExactTime(b)
	return xOK && yOK && x.Equal(y)
}

// parseExactTime refuses a fraction of a nanosecond, which package time would drop.
func parseExactTime(text string) (t time.Time, ok bool) {
	if t.UnmarshalText([]byte(text)) != nil {
		return t, false
	}
	point, zone := strings.IndexAny(text, ".,"), strings.LastIndexAny(text, "Z+-")
	return t, point < 0 || len(strings.TrimRight(text[point+1:zone], "0")) <= 9
}
