package shape

import (
	"reflect"
	"strconv"
	"unsafe"
)

// layoutsHold is whether this Go lays out memory as the files memory*.go assume.
// The language promises none of it, so it is checked when the program starts.
var layoutsHold = sizesHold() && slicesHold() && interfacesHold() && mapsHold()

func sizesHold() bool {
	const word = 8
	return unsafe.Sizeof(ref{}) == word && unsafe.Sizeof(0) == word && unsafe.Sizeof(map[int]int{}) == word &&
		unsafe.Sizeof([]int{}) == unsafe.Sizeof(sliceHeader{}) && unsafe.Sizeof(any(nil)) == unsafe.Sizeof(box{})
}

func slicesHold() bool {
	items := make([]int, 2, 3)
	var none []int
	return *as[sliceHeader](refTo(&items)) == sliceHeader{refTo(&items[0]), 2, 3} && refTo(&none).target().isNil()
}

func interfacesHold() bool {
	a, b := new(int), new(int)
	return boxOf(a).data == refTo(a) && boxOf(a).typ == boxOf(b).typ && boxOf(a).typ != boxOf(new(uint)).typ &&
		boxOf(nil) == box{}
}

// mapsHold reads maps through a view for each kind of key.
func mapsHold() bool {
	type name string
	type withPointer struct {
		text string
		n    int64
	}
	return viewHolds[name, withPointer, string, [3]uint64](
		func(i int) name { return name(strconv.Itoa(i)) },
		func(i int) withPointer { return withPointer{"a", int64(i)} }) &&
		viewHolds[int, float64, uint64, [1]uint64](
			func(i int) int { return -i }, func(i int) float64 { return float64(i) }) &&
		viewHolds[int32, bool, uint32, uint8](
			func(i int) int32 { return int32(i) }, func(i int) bool { return i%2 == 0 })
}

// viewHolds reports whether a map[K]V can be read as a map[ViewK]ViewV. It tries a
// small map and a larger one, which the runtime lays out differently.
func viewHolds[K comparable, V any, ViewK, ViewV comparable](key func(int) K, value func(int) V) bool {
	for _, size := range []int{3, 40} {
		m := map[K]V{}
		for i := range size {
			m[key(i)] = value(i)
		}
		viewed := view[ViewK, ViewV]{}.of(reflect.ValueOf(m))
		if refTo(&m).target() != refTo(&viewed).target() || len(viewed) != size {
			return false
		}
		for k, v := range m {
			if got, found := viewed[*as[ViewK](refTo(&k))]; !found || got != *as[ViewV](refTo(&v)) {
				return false
			}
		}
		for k := range viewed {
			if _, found := m[*as[K](refTo(&k))]; !found {
				return false
			}
		}
	}
	return true
}
