package dragonfly

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sandertv/gophertunnel/minecraft/nbt"
)

// Tag is one NBT value. The one field that is set gives its type, which plain JSON would lose: {"Short": 3}.
type Tag struct {
	Byte      *uint8          `json:",omitzero"`
	Short     *int16          `json:",omitzero"`
	Int       *int32          `json:",omitzero"`
	Long      *int64          `json:",omitzero"`
	Float     *float32        `json:",omitzero"`
	Double    *float64        `json:",omitzero"`
	String    *string         `json:",omitzero"`
	List      *[]Tag          `json:",omitzero"`
	Compound  *map[string]Tag `json:",omitzero"`
	ByteArray *[]byte         `json:",omitzero"`
	IntArray  *[]int32        `json:",omitzero"`
	LongArray *[]int64        `json:",omitzero"`
}

// tagsOf converts what an item's EncodeNBT returns.
//
// That may hold any Go type which can be written as NBT, but DecodeNBT expects the few types that are read from it.
// So the data goes through its binary form first, as it does in Dragonfly's own provider.
func tagsOf(data map[string]any) map[string]Tag {
	if len(data) == 0 {
		return nil
	}
	var read map[string]any
	written, err := nbt.MarshalEncoding(data, nbt.LittleEndian)
	if err == nil {
		err = nbt.UnmarshalEncoding(written, &read, nbt.LittleEndian)
	}
	if err != nil {
		panic(fmt.Sprintf("dragonfly: encoding an item's NBT: %v", err))
	}
	return *tagOf(read).Compound
}

// tagOf converts a value that was read from NBT.
func tagOf(value any) Tag {
	switch value := value.(type) {
	case uint8:
		return Tag{Byte: &value}
	case int16:
		return Tag{Short: &value}
	case int32:
		return Tag{Int: &value}
	case int64:
		return Tag{Long: &value}
	case float32:
		return Tag{Float: &value}
	case float64:
		return Tag{Double: &value}
	case string:
		return Tag{String: &value}
	case map[string]any:
		compound := make(map[string]Tag, len(value))
		for name, member := range value {
			compound[name] = tagOf(member)
		}
		return Tag{Compound: &compound}
	}
	// The NBT library reads a list as a slice, and an array as a Go array.
	sequence := reflect.ValueOf(value)
	if sequence.Kind() == reflect.Slice {
		list := make([]Tag, sequence.Len())
		for i := range list {
			list[i] = tagOf(sequence.Index(i).Interface())
		}
		return Tag{List: &list}
	}
	switch sequence.Type().Elem().Kind() {
	case reflect.Uint8:
		return Tag{ByteArray: sliceOf[byte](sequence)}
	case reflect.Int32:
		return Tag{IntArray: sliceOf[int32](sequence)}
	default:
		return Tag{LongArray: sliceOf[int64](sequence)}
	}
}

func sliceOf[E byte | int32 | int64](array reflect.Value) *[]E {
	slice := make([]E, array.Len())
	reflect.Copy(reflect.ValueOf(slice), array)
	return &slice
}

func arrayOf[E byte | int32 | int64](slice []E) any {
	return reflect.ValueOf(slice).Convert(reflect.ArrayOf(len(slice), reflect.TypeFor[E]())).Interface()
}

// compoundOf returns tags in the Go types that DecodeNBT expects, by way of their binary form.
func compoundOf(tags map[string]Tag) (map[string]any, error) {
	data, err := Tag{Compound: &tags}.value()
	if err != nil {
		return nil, err
	}
	written, err := nbt.MarshalEncoding(data, nbt.LittleEndian)
	if err != nil {
		return nil, err
	}
	read := map[string]any{}
	err = nbt.UnmarshalEncoding(written, &read, nbt.LittleEndian)
	return read, err
}

// value is the reverse of tagOf.
func (t Tag) value() (any, error) {
	var set []reflect.Value
	for _, field := range reflect.ValueOf(t).Fields() {
		if !field.IsNil() {
			set = append(set, field.Elem())
		}
	}
	if len(set) != 1 {
		return nil, fmt.Errorf(`a tag must have one type, such as {"Int": 1}, and this has %d`, len(set))
	}
	switch held := set[0].Interface().(type) {
	case []Tag:
		return listValue(held)
	case map[string]Tag:
		return compoundValue(held)
	case []byte:
		return arrayOf(held), nil
	case []int32:
		return arrayOf(held), nil
	case []int64:
		return arrayOf(held), nil
	default:
		return held, nil
	}
}

func listValue(tags []Tag) ([]any, error) {
	list := make([]any, len(tags))
	for i, tag := range tags {
		value, err := tag.value()
		if err != nil {
			return nil, fmt.Errorf("%d: %w", i, err)
		}
		list[i] = value
	}
	differs := func(value any) bool { return reflect.TypeOf(value).Kind() != reflect.TypeOf(list[0]).Kind() }
	if slices.ContainsFunc(list, differs) {
		return nil, errors.New("the tags of a list must be of one type")
	}
	return list, nil
}

func compoundValue(tags map[string]Tag) (map[string]any, error) {
	compound := make(map[string]any, len(tags))
	for name, tag := range tags {
		value, err := tag.value()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		compound[name] = value
	}
	return compound, nil
}
