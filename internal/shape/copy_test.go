package shape

import (
	"io"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestCopyIsFaithful(t *testing.T) {
	type live struct {
		Nil, Empty []int
		Bad        []float64
		At         time.Time
		Cache      map[float64][]int `json:"-"`
		File       *os.File          `json:"-"`
		Out        io.Writer         `json:"-"`
		Events     chan int          `json:"-"`
	}
	plan := must(For[live]())
	src := live{
		nil, []int{}, []float64{math.NaN()}, time.Now(), map[float64][]int{1: {2}}, os.Stdin, os.Stdout, make(chan int),
	}
	var dst live
	plan.Copy(&dst, &src)
	if dst.Nil != nil || dst.Empty == nil || !math.IsNaN(dst.Bad[0]) || dst.At != src.At ||
		dst.File != src.File || dst.Out != src.Out || dst.Events != src.Events {
		t.Errorf("got %+v", dst)
	}
	src.Cache[1][0]++
	if dst.Cache[1][0] != 2 {
		t.Error("an unstored field is shared")
	}
	src.Cache[math.NaN()] = nil
	for range 3 {
		plan.Copy(&dst, &src)
		if len(dst.Cache) != 2 {
			t.Errorf("got %v", dst.Cache)
		}
	}
}

func TestCopyEndsOnAnyGraph(t *testing.T) {
	type pairOf struct{ A, B any }
	var boxes any
	for range 100 {
		boxes = pairOf{boxes, boxes}
	}
	plan := &Plan[any]{root: anyNode}
	var dst any
	var copied Copied
	for _, src := range []any{boxes, doubled(100, 1), nested(50_000), tangle(30)} {
		for range 2 {
			recopy(plan, &dst, &src, &copied)
			if reflect.TypeOf(dst) != reflect.TypeOf(src) {
				t.Fatalf("got a %T", dst)
			}
		}
	}
	root := dst.(map[string]any)
	root["mark"] = true
	if root["7"].(map[string]any)["0"].(map[string]any)["mark"] != true {
		t.Error("the cycles were not kept")
	}
}

// Maps are read through a type of the same layout, so each layout is tried,
// with the collector running.
func TestMapsOfEveryLayout(t *testing.T) {
	var group sync.WaitGroup
	defer group.Wait()
	for _, key := range []any{"", 0, int32(0), int16(0)} {
		elems := []any{
			struct{}{}, true, int16(0), float32(0), [2]int32{}, [3]float32{}, [3]bool{}, "", []int{}, &Stats{}, item{},
		}
		for words := range 14 {
			elems = append(elems, reflect.Zero(reflect.ArrayOf(words, reflect.TypeFor[*string]())).Interface())
		}
		group.Go(func() {
			p, plan := newPlayer(1, false), &Plan[any]{root: anyNode}
			for _, elem := range elems {
				m := reflect.MakeMap(reflect.MapOf(reflect.TypeOf(key), reflect.TypeOf(elem)))
				src, dst := m.Interface(), any(nil)
				for _, size := range []int{3, 50, 20} {
					m.Clear()
					for i := range size {
						m.SetMapIndex(reflect.ValueOf(i).Convert(m.Type().Key()), p.make(m.Type().Elem(), 1))
					}
					plan.Copy(&dst, &src)
					if !reflect.DeepEqual(dst, src) || encoded(dst) != encoded(src) {
						t.Errorf("%s of %d entries was not copied", m.Type(), size)
					}
				}
				runtime.GC()
			}
		})
	}
}

func TestCopyNoticesEveryChangeInALongList(t *testing.T) {
	plan := must(For[holder[[]string]]())
	src, dst := holder[[]string]{slices.Repeat([]string{"ab"}, 200)}, holder[[]string]{}
	plan.Copy(&dst, &src)
	for i := range src.V {
		src.V[i] = "c"
		plan.Copy(&dst, &src)
		if !slices.Equal(dst.V, src.V) {
			t.Fatalf("a change at %d was missed", i)
		}
	}
}
