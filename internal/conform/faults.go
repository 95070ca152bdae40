package conform

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// flaw is a way in which a value does not fit.
type flaw uint8

const (
	unknownField flaw = iota
	badName
	badValue
	tooLong
	tooShort
	brokenRule // a rule about several fields of one object
	absent
	ownFormat // no flaw, but a value that only the game can judge
)

// likeness is what stays the same about a fault when its item moves within a list.
type likeness struct {
	flaw    flaw
	pattern jsontext.Pointer // the path, with "-" for each index
	value   string           // a scalar's text, a table's kind, or a rule's address
}

// fault is one place where data does not fit the type.
type fault struct {
	likeness
	path          jsontext.Pointer
	schema        string // the address of the schema that says what the place takes
	detail        error  // may be nil
	length        int    // of a list
	hidesContents bool   // nothing inside the value was checked
}

// compare puts first what explains most: a misspelt name causes an absent field too.
func (f fault) compare(other fault) int {
	return cmp.Or(cmp.Compare(f.flaw, other.flaw), cmp.Compare(f.path, other.path), cmp.Compare(f.value, other.value))
}

func (t *Type) faultsOf(root any) []fault {
	c := collector{root: root}
	if failure, failed := errors.AsType[*jsonschema.ValidationError](t.validator.Validate(root)); failed {
		c.collect(failure, failure)
	}
	return c.faults
}

// collector turns the validator's tree of failures into a list of faults.
type collector struct {
	root   any
	faults []fault
}

// collect adds the faults of one failure. outer is the outermost failure of the value that its parent is about.
func (c *collector) collect(failure, outer *jsonschema.ValidationError) {
	if len(failure.InstanceLocation) > len(outer.InstanceLocation) {
		outer = failure
	}
	// The validator goes on writing to the location of a failure about a name. Every map is a definition, so the
	// failure of the reference to it is outer, whose location is sound.
	at := outer.InstanceLocation
	switch k := failure.ErrorKind.(type) {
	case *kind.InvalidJsonValue: // it is unchanged
	case *kind.Schema, *kind.Group, *kind.Reference:
		for _, cause := range failure.Causes {
			c.collect(cause, outer)
		}
	case *kind.AllOf:
		for _, rule := range failure.Causes {
			c.add(at, fault{likeness: likeness{flaw: brokenRule, value: rule.SchemaURL}, schema: rule.SchemaURL})
		}
	case *kind.AnyOf:
		// The choices are of different JSON types, and the one of the value's type knows best what is wrong.
		if i := slices.IndexFunc(failure.Causes, func(c *jsonschema.ValidationError) bool {
			return !wantsOtherType(c, len(at))
		}); i >= 0 {
			c.collect(failure.Causes[i], outer)
		} else {
			c.addValue(at, outer.SchemaURL, nil)
		}
	case *kind.Required:
		for _, name := range k.Missing {
			schema := failure.SchemaURL + fragmentOf("properties", name)
			c.add(inside(at, name), fault{likeness: likeness{flaw: absent}, schema: schema})
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			f := fault{likeness: likeness{flaw: unknownField}, schema: failure.SchemaURL, hidesContents: true}
			c.add(inside(at, name), f)
		}
	case *kind.PropertyNames:
		if detail := formatError(failure); !errors.Is(detail, errOwn) {
			f := fault{likeness: likeness{flaw: badName}, schema: failure.SchemaURL, detail: detail}
			c.add(inside(at, k.Property), f)
		}
	case *kind.MaxItems:
		f := fault{likeness: likeness{flaw: tooLong}, schema: outer.SchemaURL, length: k.Got}
		f.hidesContents = k.Want == 0 // where an object belongs, nothing describes the items
		c.add(at, f)
	case *kind.MinItems:
		c.add(at, fault{likeness: likeness{flaw: tooShort}, schema: outer.SchemaURL, length: k.Got})
	default:
		if detail := formatError(failure); errors.Is(detail, errOwn) {
			c.add(at, fault{likeness: likeness{flaw: ownFormat}, hidesContents: true})
		} else {
			c.addValue(at, outer.SchemaURL, detail)
		}
	}
}

func inside(at []string, name string) []string { return append(slices.Clip(at), name) }

// wantsOtherType reports whether a value at this depth failed for its JSON type alone.
func wantsOtherType(failure *jsonschema.ValidationError, depth int) bool {
	switch failure.ErrorKind.(type) {
	case *kind.Type:
		return len(failure.InstanceLocation) == depth
	case *kind.Reference:
		return len(failure.InstanceLocation) == depth && wantsOtherType(failure.Causes[0], depth)
	}
	return false
}

// formatError returns what the check of a format said about a scalar, or nil if it said no more than "no".
func formatError(failure *jsonschema.ValidationError) error {
	for len(failure.Causes) > 0 {
		failure = failure.Causes[0]
	}
	if format, ok := failure.ErrorKind.(*kind.Format); ok && !errors.Is(format.Err, shape.ErrFormat) {
		return format.Err
	}
	return nil
}

func (c *collector) addValue(at []string, schema string, detail error) {
	f := fault{likeness: likeness{flaw: badValue}, schema: schema, detail: detail}
	_, _, value := c.locate(at)
	switch value.(type) {
	case map[string]any:
		f.value, f.hidesContents = "an object", true
	case []any:
		f.value, f.hidesContents = "a list", true
	default:
		f.value = string(textOf(value))
	}
	c.add(at, f)
}

func (c *collector) add(at []string, f fault) {
	f.path, f.pattern, _ = c.locate(at)
	c.faults = append(c.faults, f)
}

// locate follows a location through the data. The value is nil if there is none.
func (c *collector) locate(at []string) (path, pattern jsontext.Pointer, value any) {
	value = c.root
	for _, token := range at {
		path = path.AppendToken(token)
		switch parent := value.(type) {
		case []any:
			i, _ := strconv.Atoi(token) // the validator wrote the index
			value, token = parent[i], "-"
		case map[string]any:
			value = parent[token]
		}
		pattern = pattern.AppendToken(token)
	}
	return path, pattern, value
}
