package shape

import (
	"bytes"
	"slices"
)

// UnknownFields holds the stored fields that a type's structs lack, so that they can be
// stored again. The zero value holds none. It never changes, and it is ==
// to its copies. A protobuf message holds its own.
type UnknownFields struct{ root *kept }

// kept belongs to one struct. Nil holds nothing.
type kept struct {
	members []byte  // compact JSON, each member followed by a comma
	under   []*kept // by the index of the field, up to the last that has any
}

func (k *kept) field(i int) *kept {
	if k == nil || i >= len(k.under) {
		return nil
	}
	return k.under[i]
}

func (k *kept) setField(i int, under *kept) {
	if under == nil {
		return
	}
	if i >= len(k.under) {
		k.under = append(k.under, make([]*kept, i+1-len(k.under))...)
	}
	k.under[i] = under
}

func (k *kept) own() []byte {
	if k == nil {
		return nil
	}
	return k.members
}

func (k *kept) equal(other *kept) bool {
	if k == nil || other == nil {
		return k == other
	}
	return bytes.Equal(k.members, other.members) && slices.EqualFunc(k.under, other.under, (*kept).equal)
}
