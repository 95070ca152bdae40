package dragonfly

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/world"
)

// Item is a stack of items as it is stored. It needs only a Name and a Count.
type Item struct {
	Name  string // such as "minecraft:diamond"
	Meta  int16  `json:",omitzero"` // the variant, as of a potion
	Count int

	Damage       int            `json:",omitzero"`
	Unbreakable  bool           `json:",omitzero"`
	AnvilCost    int            `json:",omitzero"`
	CustomName   string         `json:",omitzero"`
	Lore         []string       `json:",omitempty"`
	Enchantments map[string]int `json:",omitempty"` // levels by name, such as "Fire Aspect"

	// Block is set only for a block that is not registered as an item, such as a double slab.
	Block *Block `json:",omitzero"`
	// NBT is the item's own data, such as a book's pages or a banner's patterns.
	NBT map[string]Tag `json:",omitempty"`
	// Values are those that the game has set with [item.Stack.WithValue].
	Values map[string]Value `json:",omitempty"`
}

// Block is a block and its state.
type Block struct {
	Name   string
	States map[string]Tag `json:",omitempty"`
}

// Value is one of the game's values on an item. One of its fields is set.
type Value struct {
	String *string  `json:",omitzero"`
	Int    *int     `json:",omitzero"`
	Float  *float64 `json:",omitzero"`
	Bool   *bool    `json:",omitzero"`
	Gob    []byte   `json:",omitempty"` // a value of another type, which Dragonfly too needs registered with gob
}

// ItemOf returns a stack as it is stored. Like Dragonfly, it panics if the stack's data cannot be encoded.
func ItemOf(stack item.Stack) Item {
	if stack.Empty() {
		return Item{}
	}
	it := Item{
		Count:       stack.Count(),
		Damage:      stack.MaxDurability() - stack.Durability(),
		Unbreakable: stack.Unbreakable(),
		AnvilCost:   stack.AnvilCost(),
		CustomName:  stack.CustomName(),
		Lore:        slices.Clone(stack.Lore()),
	}
	it.Name, it.Meta = stack.Item().EncodeItem()
	if block, ok := stack.Item().(world.Block); ok && !isRegistered(it.Name, it.Meta) {
		name, states := block.EncodeBlock()
		it.Block = &Block{name, tagsOf(states)}
	}
	for _, enchantment := range stack.Enchantments() {
		it.Enchantments = with(it.Enchantments, enchantment.Type().Name(), enchantment.Level())
	}
	if source, ok := stack.Item().(world.NBTer); ok {
		it.NBT = tagsOf(source.EncodeNBT())
	}
	for key, value := range stack.Values() {
		it.Values = with(it.Values, key, valueOf(value))
	}
	return it
}

// with adds an entry to a map that may be nil.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// Stack returns the item as Dragonfly holds it. It fails, and leaves no part out, if this server lacks the item or
// one of its enchantments, or if its fields do not go together.
func (it Item) Stack() (stack item.Stack, err error) {
	if it.isEmpty() {
		return item.Stack{}, nil
	}
	defer func() {
		// Dragonfly's decoders panic on NBT of the wrong type, which an operator can write.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its data does not fit it: %v", cause)
		}
		if err != nil {
			stack, err = item.Stack{}, fmt.Errorf("the item %q: %w", it.Name, err)
		}
	}()
	kind, err := it.kind()
	if err != nil {
		return stack, err
	}
	stack = item.NewStack(kind, it.Count).WithAnvilCost(it.AnvilCost).WithLore(slices.Clone(it.Lore)...)
	if it.CustomName != "" {
		stack = stack.WithCustomName(it.CustomName)
	}
	if it.Damage > 0 {
		if it.Damage >= stack.MaxDurability() {
			return stack, fmt.Errorf("it cannot have a Damage of %d", it.Damage)
		}
		stack = stack.Damage(it.Damage)
	}
	if it.Unbreakable {
		stack = stack.AsUnbreakable()
	}
	for name, level := range it.Enchantments {
		stack, err = enchanted(stack, name, level)
		if err != nil {
			return stack, err
		}
	}
	for key, stored := range it.Values {
		value, err := stored.value()
		if err != nil {
			return stack, fmt.Errorf("its value %q: %w", key, err)
		}
		stack = stack.WithValue(key, value)
	}
	return stack, nil
}

// isRegistered also compares the variant, since Dragonfly gives the first in place of one that it lacks.
func isRegistered(name string, meta int16) bool {
	kind, found := world.ItemByName(name, meta)
	if !found {
		return false
	}
	_, foundMeta := kind.EncodeItem()
	return foundMeta == meta
}

// kind returns the type of item, with its own data.
func (it Item) kind() (world.Item, error) {
	kind, _ := world.ItemByName(it.Name, it.Meta)
	if it.Block != nil {
		states, err := compoundOf(it.Block.States)
		if err != nil {
			return nil, fmt.Errorf("its block's states: %w", err)
		}
		block, _ := world.BlockByName(it.Block.Name, states)
		kind, _ = block.(world.Item)
	}
	if kind == nil {
		return nil, errors.New("no such item is registered")
	}
	if decoder, ok := kind.(world.NBTer); ok {
		data, err := compoundOf(it.NBT)
		if err != nil {
			return nil, fmt.Errorf("its NBT: %w", err)
		}
		kind = decoder.DecodeNBT(data).(world.Item)
	}
	if name, meta := kind.EncodeItem(); name != it.Name || meta != it.Meta {
		return nil, fmt.Errorf("no variant with the Meta %d is registered", it.Meta)
	}
	return kind, nil
}

func enchanted(stack item.Stack, name string, level int) (item.Stack, error) {
	kinds := item.Enchantments()
	i := slices.IndexFunc(kinds, func(kind item.EnchantmentType) bool { return kind.Name() == name })
	if i < 0 {
		return stack, fmt.Errorf("no enchantment named %q is registered", name)
	}
	if level < 1 {
		return stack, fmt.Errorf("the level of %q is %d, and must be at least 1", name, level)
	}
	stack = stack.WithEnchantments(item.NewEnchantment(kinds[i], level))
	if _, ok := stack.Enchantment(kinds[i]); !ok {
		return stack, fmt.Errorf("it cannot have the enchantment %q", name)
	}
	return stack, nil
}

// checkEnchantmentNames fails if a stored enchantment could come back as another.
func checkEnchantmentNames() error {
	seen := map[string]bool{}
	for _, kind := range item.Enchantments() {
		if seen[kind.Name()] {
			return fmt.Errorf("two enchantments are named %q; they are stored by name, so rename one", kind.Name())
		}
		seen[kind.Name()] = true
	}
	return nil
}

func (it Item) isEmpty() bool { return it.Count <= 0 }

func (it Item) stacksWith(like item.Stack) bool {
	if like.Empty() {
		return false
	}
	if name, _ := like.Item().EncodeItem(); name != it.Name {
		return false
	}
	stack, err := it.Stack()
	return err == nil && !stack.Empty() && stack.Comparable(like)
}

// mayChangeInPlace reports whether the item's stack may hold a map or a pointer that the game changes.
func (it Item) mayChangeInPlace() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(it.Values)), func(v Value) bool { return v.Gob != nil })
}

func (it Item) equal(other Item) bool { return reflect.DeepEqual(it, other) }

func valueOf(value any) Value {
	switch value := value.(type) {
	case string:
		return Value{String: &value}
	case int:
		return Value{Int: &value}
	case float64:
		return Value{Float: &value}
	case bool:
		return Value{Bool: &value}
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(&value); err != nil {
		panic(fmt.Sprintf("dragonfly: encoding an item's value: %v", err))
	}
	return Value{Gob: encoded.Bytes()}
}

func (v Value) value() (value any, err error) {
	switch {
	case v.String != nil:
		return *v.String, nil
	case v.Int != nil:
		return *v.Int, nil
	case v.Float != nil:
		return *v.Float, nil
	case v.Bool != nil:
		return *v.Bool, nil
	}
	err = gob.NewDecoder(bytes.NewReader(v.Gob)).Decode(&value)
	return value, err
}
