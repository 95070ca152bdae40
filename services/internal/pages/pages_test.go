package pages_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/memory"
)

var errCut = errors.New("connection cut")

// table is a store of one server. It tells a model back end of each beat that lands.
type table struct {
	head           pages.Head
	pages          map[int64][]byte
	model          services.Beats
	reads, written int
	fault          func(*pages.Update) error // replaces the next write
}

func newTable() *table { return &table{pages: map[int64][]byte{}} }

func (s *table) Write(ctx context.Context, u *pages.Update) (pages.Head, services.Echo, error) {
	if fault := s.fault; fault != nil {
		s.fault = nil
		return pages.Head{}, services.Echo{}, fault(u)
	}
	found := s.head
	if !u.Lands(found) {
		return found, services.Echo{}, nil
	}
	if u.Beat.Base == 0 {
		clear(s.pages)
	}
	s.store(pages.Head{Seq: u.Beat.Seq, Stamp: u.Stamp}, u.Changed...)
	if s.model != nil {
		if _, err := s.model.Beat(ctx, u.Beat); err != nil {
			panic(err)
		}
	}
	return found, services.Echo{}, nil
}

func (s *table) store(head pages.Head, changed ...pages.Page) {
	s.head = head
	for _, page := range changed {
		s.written += len(page.Data)
		s.pages[page.ID] = page.Data
		if len(page.Data) == 0 {
			delete(s.pages, page.ID)
		}
	}
}

func (s *table) Read(context.Context, string) (pages.Head, []pages.Page, error) {
	s.reads++
	return s.head, s.all(), nil
}

func (s *table) all() []pages.Page { return s.some(slices.Sorted(maps.Keys(s.pages))) }

func (s *table) some(ids []int64) (found []pages.Page) {
	for _, id := range ids {
		found = append(found, pages.Page{ID: id, Data: s.pages[id]})
	}
	return found
}

func (s *table) around(key services.Key) []pages.Page {
	ids := pages.IDs(key)
	return s.some(ids[:])
}

func key(i int) services.Key { return services.Key{Store: "Players", Name: fmt.Sprint("user_", i)} }

func snapshots(n, size int, fill byte) (put []services.Snapshot) {
	for i := range n {
		put = append(put, services.Snapshot{Key: key(i), Body: bytes.Repeat([]byte{fill}, size)})
	}
	return put
}

func TestMirrorAgreesWithAPlainMap(t *testing.T) {
	var keys []services.Key // they share a few pages
	for i := 0; len(keys) < 24; i++ {
		if pages.IDs(key(i))[0]%512 < 2 {
			keys = append(keys, key(i))
		}
	}
	for seed := range uint64(30) {
		ctx, random, store := t.Context(), rand.New(rand.NewPCG(seed, 0)), newTable()
		store.model = memory.New().Beats
		var mirror pages.Mirror
		var late []*pages.Update
		var base uint64
		pick := func() services.Key { return keys[random.IntN(len(keys))] }
		for seq := uint64(1); seq < 150; seq++ {
			b := services.Beat{Seq: seq, Base: base, Drop: []services.Key{pick()}}
			for range random.IntN(8) {
				body := bytes.Repeat([]byte{byte(seq)}, []int{1, 72, 73, 1024, 1025}[random.IntN(5)])
				b.Put = append(b.Put, services.Snapshot{Key: pick(), Body: body})
			}
			switch random.IntN(12) {
			case 0, 1, 2:
				store.fault = func(u *pages.Update) error { late = append(late, u); return errCut }
			case 3, 4, 5:
				if len(late) > 0 {
					_, _, _ = store.Write(ctx, late[max(0, len(late)-1-random.IntN(2))])
				}
			case 6:
				forgotten := pick()
				if page, found, _ := pages.Without(store.around(forgotten), forgotten); found {
					store.store(pages.Head{Seq: store.head.Seq, Stamp: pages.NewStamp()}, page)
				}
				_ = store.model.Forget(ctx, "", forgotten)
			case 7:
				if random.IntN(5) == 0 {
					store.head, store.pages = pages.Head{}, map[int64][]byte{}
					_ = store.model.Retire(ctx, "", seq)
				}
			}
			lost := store.head.Seq < base
			switch _, err := mirror.Beat(ctx, store, b); {
			case errors.Is(err, errCut):
			case lost && errors.Is(err, services.ErrBeatsLost):
				base = 0
			case !lost && err == nil && store.head.Seq == seq:
				base = seq
			default:
				t.Fatalf("seed %d, beat %d on %d: %v, with %+v stored", seed, seq, base, err, store.head)
			}
			want, _ := store.model.Snapshots(ctx, "")
			if got, err := pages.Unpack(store.all()); err != nil || len(got) != len(want) {
				t.Fatalf("seed %d, beat %d: %d snapshots, want %d: %v", seed, seq, len(got), len(want), err)
			}
			for _, s := range want {
				if got, _ := pages.Find(store.around(s.Key), s.Key); !bytes.Equal(got, s.Body) {
					t.Fatalf("seed %d, beat %d: the snapshot of %v differs", seed, seq, s.Key)
				}
			}
		}
	}
}

func TestBeatWritesWhatChangedAndReadsNothing(t *testing.T) {
	ctx, store := t.Context(), newTable()
	var mirror pages.Mirror
	_, _ = mirror.Beat(ctx, store, services.Beat{Seq: 1, Put: snapshots(50_000, 50, 'a')})
	_, _ = mirror.Beat(ctx, store, services.Beat{Seq: 2, Base: 1, Put: snapshots(5000, 150, 'b')})
	store.fault = func(u *pages.Update) error { _, _, _ = store.Write(ctx, u); return errCut }
	_, _ = mirror.Beat(ctx, store, services.Beat{Seq: 3, Base: 2, Put: snapshots(5000, 150, 'c')})
	store.written = 0
	_, err := mirror.Beat(ctx, store, services.Beat{Seq: 4, Base: 2, Put: snapshots(5000, 150, 'd')})
	if err != nil || store.head.Seq != 4 || store.reads != 0 || store.written > 5000*175 {
		t.Errorf("beat %d is stored after %d reads and %d bytes written: %v",
			store.head.Seq, store.reads, store.written, err)
	}
}

// noise returns snapshots for a range of keys that do not compress, so that their sizes show in what is written.
func noise(random *rand.ChaCha8, from, to, size int) (put []services.Snapshot) {
	for i := from; i < to; i++ {
		body := make([]byte, size)
		_, _ = random.Read(body)
		put = append(put, services.Snapshot{Key: key(i), Body: body})
	}
	return put
}

func TestBeatsStopCarryingSnapshotsThatNoLongerChange(t *testing.T) {
	const idle, playing, size = 20_000, 2000, 500
	store, random := newTable(), rand.NewChaCha8([32]byte{})
	var mirror pages.Mirror
	first := noise(random, playing, playing+idle, size)
	put := first
	for seq := uint64(1); seq <= 12; seq++ {
		store.written = 0
		if _, err := mirror.Beat(t.Context(), store, services.Beat{Seq: seq, Base: seq - 1, Put: put}); err != nil {
			t.Fatal(err)
		}
		put = noise(random, 0, playing, size)
	}
	if store.written > playing*size*11/10 {
		t.Errorf("a beat of %d bytes of snapshots wrote %d", playing*size, store.written)
	}
	for _, s := range first {
		if got, err := pages.Find(store.around(s.Key), s.Key); err != nil || !bytes.Equal(got, s.Body) {
			t.Fatalf("the snapshot of %v differs: %v", s.Key, err)
		}
	}
}

func TestSnapshotsThatAreAlikeAreCompressed(t *testing.T) {
	store := newTable()
	_, err := new(pages.Mirror).Beat(t.Context(), store, services.Beat{Seq: 1, Put: snapshots(10_000, 500, 'a')})
	if err != nil || store.written > 10_000*500/4 {
		t.Errorf("%d bytes were written: %v", store.written, err)
	}
}

func TestPageOfAnEmptyKeyIsNotTakenForCompressed(t *testing.T) {
	store := newTable()
	put := []services.Snapshot{{Body: []byte("{}")}}
	_, _ = new(pages.Mirror).Beat(t.Context(), store, services.Beat{Seq: 1, Put: put})
	if got, err := pages.Find(store.all(), services.Key{}); string(got) != "{}" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCompressedPageIsAStoredFormat(t *testing.T) {
	stored := []byte("\x80\x00\x0d\x14\x01s\x01k\x08x\x0d\x01")
	got, err := pages.Find([]pages.Page{{Data: stored}}, services.Key{Store: "s", Name: "k"})
	if string(got) != "xxxxxxxx" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamagedPageIsAnErrorAndItsOwnerStartsAgain(t *testing.T) {
	t.Run("plain", func(t *testing.T) { cutPageEverywhere(t, 200) })
	t.Run("compressed", func(t *testing.T) { cutPageEverywhere(t, 5000) })
}

func cutPageEverywhere(t *testing.T, snapshotBytes int) {
	store := newTable()
	_, _ = new(pages.Mirror).Beat(t.Context(), store, services.Beat{Seq: 1, Put: snapshots(1, snapshotBytes, 'a')})
	whole := store.all()[0]
	for size := 1; size < len(whole.Data); size++ {
		store.pages[whole.ID] = whole.Data[:size]
		_, find := pages.Find(store.all(), key(0))
		_, unpack := pages.Unpack(store.all())
		_, _, without := pages.Without(store.all(), key(0))
		_, beat := new(pages.Mirror).Beat(t.Context(), store, services.Beat{Seq: 2, Base: 1})
		if find == nil || unpack == nil || without == nil || !errors.Is(beat, services.ErrBeatsLost) {
			t.Fatalf("cut to %d bytes: %v, %v, %v, %v", size, find, unpack, without, beat)
		}
	}
}

func TestPageIDsAreAStoredFormat(t *testing.T) {
	if got, want := pages.IDs(key(42)), [3]int64{1183, 2207, 7015594458202871079}; got != want {
		t.Errorf("got %v; want %v", got, want)
	}
}

func BenchmarkBeatOf30000Among100000(b *testing.B) {
	store := newTable()
	var mirror pages.Mirror
	_, _ = mirror.Beat(b.Context(), store, services.Beat{Seq: 1, Put: snapshots(100_000, 50, 'a')})
	puts := [][]services.Snapshot{snapshots(30_000, 150, 'b'), snapshots(30_000, 150, 'c')}
	for seq := uint64(2); b.Loop(); seq++ {
		_, err := mirror.Beat(b.Context(), store, services.Beat{Seq: seq, Base: seq - 1, Put: puts[seq%2]})
		if err != nil {
			b.Fatal(err)
		}
	}
}
