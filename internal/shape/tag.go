package shape

import (
	"reflect"
	"strconv"
	"strings"
	"unicode"
)

// tag is a field's json tag.
type tag struct {
	name                               string
	omitEmpty, omitZero, quoted, embed bool
	other                              string // an option that is none of these
}

func parseTag(f reflect.StructField) tag {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	t := tag{name: name}
	for option := range strings.SplitSeq(options, ",") {
		switch option {
		case "":
		case "omitempty":
			t.omitEmpty = true
		case "omitzero":
			t.omitZero = true
		case "string":
			t.quoted = true
		case "embed", "inline", "unknown":
			t.embed = true
		default:
			t.other = option
		}
	}
	return t
}

// flaw explains an option that would be ignored on a field of this form, or returns "".
func (t tag) flaw(field reflect.StructField, f form) string {
	switch {
	case t.other != "":
		return "the tag option " + strconv.Quote(t.other) + " has no effect; remove it"
	case t.quoted && !canQuote(f):
		return `the tag option "string" has no effect but on a plain number, boolean or string; remove it`
	case field.Anonymous && f == asLayout && !isStandardName(t.name):
		return "encoding/json ignores this name, and stores the struct flat; use letters and digits"
	}
	return ""
}

func canQuote(f form) bool { return f >= asBool && f <= asNumber }

func isUnstored(f reflect.StructField) bool {
	return f.Tag.Get("json") == "-" || f.Name == "_" || !f.IsExported() && f.Type.Size() == 0
}

// isStandardName reports whether every encoding/json takes this name from a tag.
// Up to Go 1.26, it ignores one with quotes, backslashes, or symbols outside ASCII.
func isStandardName(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		if r > unicode.MaxASCII {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}
		return !unicode.IsPrint(r) || strings.ContainsRune("\"'`\\", r)
	})
}
