package engine

import (
	"path/filepath"
	"testing"
	"time"
)

func TestTurnsGoByArrivalAndPassOverTheSilent(t *testing.T) {
	path, now := filepath.Join(t.TempDir(), "folder", "turns"), time.Unix(1e9, 0)
	a, b, c := &writerQueue{path: path}, &writerQueue{path: path}, &writerQueue{path: path}
	defer func() { a.close(); b.close(); c.close() }()
	wantFirst := func(when string, want [3]bool) {
		t.Helper()
		if got := [3]bool{a.first(now), b.first(now), c.first(now)}; got != want {
			t.Errorf("%s: first is %v; want %v", when, got, want)
		}
	}
	wait := func(w *writerQueue) {
		now = now.Add(time.Microsecond)
		w.first(now)
		w.wait(now)
	}
	wantFirst("with nobody waiting", [3]bool{true, true, true})
	wait(b)
	wait(a)
	wait(b)
	wantFirst("after b and then a came", [3]bool{false, true, false})
	b.leave()
	wait(c)
	wait(b)
	wantFirst("after b went to the back", [3]bool{true, false, false})
	now = now.Add(waiterTimeout)
	wait(b)
	wait(c)
	wantFirst("after a fell silent, keeping its place for when it wakes", [3]bool{true, false, true})
	now = now.Add(-time.Hour)
	wantFirst("after the clock stepped back", [3]bool{true, true, true})
}
