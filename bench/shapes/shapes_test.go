package shapes

import (
	"bytes"
	"testing"
)

func TestOriginalHasThePublishedSizes(t *testing.T) {
	for size, items := range map[int]int{8_090: 70, 82_151: 700, OriginalBytes: 7000} {
		p := NewOriginal(size)
		if got := len(encode(p)); got != size || len(p.Inventory) != items {
			t.Errorf("%d bytes and %d items, want %d and %d", got, len(p.Inventory), size, items)
		}
	}
}

func TestClonesAreEqualAndApart(t *testing.T) {
	checkClone(t, NewOriginal(5000))
	checkClone(t, NewMixed(5000))
	checkClone(t, NewUntyped(5000))
}

func checkClone[P interface {
	Play(step int)
	Clone() P
}](t *testing.T, original P) {
	t.Helper()
	before, clone := encode(original), original.Clone()
	original.Play(3)
	if !bytes.Equal(before, encode(clone)) {
		t.Errorf("the clone of a %T is not what the original was", original)
	}
}

func TestShapesMeetTheirSizeAndPlayChangesThem(t *testing.T) {
	const size = 50_000
	for i, p := range []interface{ Play(int) }{
		NewOriginal(size), NewMixed(size), NewLists(size), NewSlices(size), NewMaps(size), NewUntyped(size),
	} {
		before := encode(p)
		if len(before) < size || len(before) > size*102/100 {
			t.Errorf("shape %d has %d bytes", i, len(before))
		}
		p.Play(3)
		if bytes.Equal(before, encode(p)) {
			t.Errorf("shape %d did not change", i)
		}
	}
}
