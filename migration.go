package keepblox

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Migration changes stored data from one schema version to the next, in place.
// New fields need none: the template fills them.
type Migration struct {
	Up func(data Fields) error
	// Down undoes Up. It is needed only above [StoreOptions.WriteVersion], and
	// must then lose nothing: Up must give back what it was given.
	Down func(data Fields) error
	// Mail, if set, brings a message up to date that was sent by a release without this migration. It
	// returns the new body, or nil to leave the message as it is. After an error the message stays queued.
	Mail func(m Message) (body any, err error)
}

// migrated passes a message through the migrations that its sender lacked. version is nil if the sender
// did not know the store's, as an operator does not. Such a message is taken to be up to date.
func migrated(m Message, version *int64, migrations []Migration) (Message, error) {
	if version == nil {
		return m, nil
	}
	for n := int(max(*version, 0)); n < len(migrations); n++ {
		if migrations[n].Mail == nil {
			continue
		}
		body, err := migrations[n].Mail(m)
		if err == nil && body != nil {
			m.body, err = encodeExactly("the message", body)
		}
		if err != nil {
			return m, fmt.Errorf("%w: bringing the message up to version %d: %w", ErrMigration, n+1, err)
		}
	}
	return m, nil
}

// Fields is a JSON object without a Go type. Its values are map[string]any,
// []any, string, bool, nil and numbers. A number is an int64 if it is written
// as a whole number (a uint64 above that range), and else a float64.
type Fields map[string]any

// number returns a field, with a quoted number as that number.
func (f Fields) number(name string) any {
	if text, quoted := f[name].(string); quoted {
		value, _ := shape.Parse([]byte(text), nil) // nil for what is not JSON
		return value
	}
	return f[name]
}

// Int returns a field that is a whole number, exactly. The number may be in
// quotes, as protojson and the tag option "string" write it.
func (f Fields) Int(name string) (n int64, ok bool) {
	switch v := f.number(name).(type) {
	case int64:
		return v, true
	case int:
		return int64(v), true
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return int64(v), true
		}
	}
	return 0, false
}

// Float returns a field that is any number, in quotes or not.
func (f Fields) Float(name string) (float64, bool) {
	switch v := f.number(name).(type) {
	case float64:
		return v, true
	case uint64:
		return float64(v), true
	}
	n, ok := f.Int(name)
	return float64(n), ok
}

// Object returns a field that is an object, to change in place. One that is
// absent or empty is made; for any other value the result is nil.
func (f Fields) Object(name string) Fields {
	object := asObject(f[name])
	if object != nil {
		f[name] = object
	}
	return object
}

func asObject(v any) map[string]any {
	switch v := v.(type) {
	case map[string]any:
		return v
	case Fields:
		return v
	case []any: // Roblox spells an empty object []
		if len(v) > 0 {
			return nil
		}
	case nil:
	default:
		return nil
	}
	return map[string]any{}
}

// Each changes every object in a field that is a list or a map of them, such as
// an inventory. It passes over nulls, and gives an error for anything else.
func (f Fields) Each(name string, change func(item Fields)) (err error) {
	changed := func(v any) any {
		if item := asObject(v); item == nil {
			err = fmt.Errorf("the field %q is not a list or a map of objects", name)
		} else if v != nil {
			change(item)
			return item
		}
		return v
	}
	if list, isList := f[name].([]any); isList {
		for i, v := range list {
			list[i] = changed(v)
		}
	} else if items := asObject(f[name]); items == nil {
		changed(f[name])
	} else {
		for _, key := range slices.Sorted(maps.Keys(items)) {
			items[key] = changed(items[key])
		}
	}
	return err
}

// Rename moves a field, if it is there. A misspelt name would reset the field,
// so the migration fails with [ErrMigration] if from is missing and a name that
// differs from it only in case remains, or if the type has no field for to.
func (f Fields) Rename(from, to string) { codec.Rename(f, from, to) }

func steps(migrations []Migration) codec.Steps {
	guarded := func(step func(Fields) error) func(map[string]any) error {
		if step == nil {
			return nil
		}
		return func(data map[string]any) error { return task.Guard(func() error { return step(data) }) }
	}
	list := make(codec.Steps, len(migrations))
	for i, m := range migrations {
		list[i] = codec.Step{Up: guarded(m.Up), Down: guarded(m.Down)}
	}
	return list
}

// Migrate reads JSON of the given schema version as a load would: it migrates,
// fills and validates it. Use it to test migrations on a fixture.
func Migrate[T any](o StoreOptions[T], fixture []byte, version int) (data T, err error) {
	c, err := o.codec(services.Traits{})
	if err != nil {
		return data, fail("migrate", "", "", err)
	}
	record := wire.Record{}.Created(fixture, version, 0)
	image, err := c.Open(record)
	if err != nil {
		return data, fail("migrate", "", "", err)
	}
	return *image.Data, nil
}

// MigrateDown returns the JSON that a store with the given WriteVersion stores for data.
func MigrateDown[T any](o StoreOptions[T], data T, version int) ([]byte, error) {
	o.WriteVersion = &version
	c, err := o.codec(services.Traits{})
	if err != nil {
		return nil, fail("migrate", "", "", err)
	}
	image, err := c.Encode(codec.Value[T]{Data: &data}, wire.MaxData, nil)
	if err != nil {
		return nil, fail("migrate", "", "", fmt.Errorf("the fixture: %w", err))
	}
	return image.Plain, nil
}
