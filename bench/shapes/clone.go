package shapes

import (
	"maps"
	"slices"
)

// Clone is the deep copy that a game would write by hand.
func (p *Original) Clone() *Original {
	c := *p
	c.Inventory = slices.Clone(p.Inventory)
	for i := range c.Inventory {
		c.Inventory[i].Tags = slices.Clone(c.Inventory[i].Tags)
	}
	return &c
}

// Clone is the deep copy that a game would write by hand.
func (p *Mixed) Clone() *Mixed {
	c := *p
	c.Items = slices.Clone(p.Items)
	c.Placed = slices.Clone(p.Placed)
	c.Pets = slices.Clone(p.Pets)
	for i := range c.Pets {
		c.Pets[i].Traits = slices.Clone(c.Pets[i].Traits)
	}
	c.Counters = maps.Clone(p.Counters)
	c.Quests = make(map[string]Quest, len(p.Quests))
	for name, quest := range p.Quests {
		quest.Progress = slices.Clone(quest.Progress)
		c.Quests[name] = quest
	}
	return &c
}

// Clone is the deep copy that a game would write by hand.
func (p *Untyped) Clone() *Untyped {
	c := Untyped(cloneObject(*p))
	return &c
}

func cloneObject(object map[string]any) map[string]any {
	c := maps.Clone(object)
	for name, value := range object {
		switch value.(type) {
		case map[string]any, []any:
			c[name] = cloneValue(value)
		}
	}
	return c
}

func cloneValue(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return cloneObject(v)
	case []any:
		c := make([]any, len(v))
		for i, item := range v {
			c[i] = cloneValue(item)
		}
		return c
	}
	return value
}
