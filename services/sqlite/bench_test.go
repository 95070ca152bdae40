package sqlite_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

const benchKeys = 10_000

// spread makes count calls from many goroutines. No two use the same key.
func spread(callers, count int, call func(key, round int)) {
	var wg sync.WaitGroup
	var made atomic.Int64
	for caller := range callers {
		wg.Go(func() {
			for i := caller; ; i += callers {
				n := int(made.Add(1))
				if n > count {
					return
				}
				call(i%benchKeys, n)
			}
		})
	}
	wg.Wait()
}

func benchSaves(b *testing.B, callers int, save func(key int, value []byte)) {
	values := [][]byte{text("a", 2040), text("b", 2048), text("c", 2056)}
	for i := range benchKeys {
		save(i, values[0])
	}
	b.ResetTimer()
	spread(callers, b.N, func(key, round int) { save(key*7919%benchKeys, values[round%3]) })
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "saves/s")
}

func BenchmarkPut(b *testing.B) {
	for _, callers := range []int{1, 1000} {
		b.Run(fmt.Sprint("backend/", callers), func(b *testing.B) {
			data, versions := open(b, newPath(b)).Data, make([]services.Version, benchKeys)
			benchSaves(b, callers, func(i int, value []byte) {
				versions[i] = must(data.Put(b.Context(), services.Write{
					Key:   key(fmt.Sprint("user_", i)),
					If:    versions[i],
					Value: value,
				}))
			})
		})
		b.Run(fmt.Sprint("plain/", callers), func(b *testing.B) {
			db := plain(b, newPath(b), "PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL",
				"CREATE TABLE saves (name TEXT PRIMARY KEY, version INTEGER, value BLOB)")
			upsert := must(db.Prepare(`INSERT INTO saves VALUES (?1, 1, ?2)
				ON CONFLICT DO UPDATE SET version = version + 1, value = ?2 WHERE version = ?3`))
			versions := make([]int, benchKeys)
			benchSaves(b, callers, func(i int, value []byte) {
				must(upsert.Exec(fmt.Sprint("user_", i), value, versions[i]))
				versions[i]++
			})
		})
	}
}

// BenchmarkEdit writes as sessions do: edits, and a whole value once those have grown too long.
func BenchmarkEdit(b *testing.B) {
	edit := &services.Edit{Head: text("h", 350), Changes: text("c", 150)}
	for _, size := range []int{2000, 30_000} {
		values := [][]byte{text("a", size), text("b", size+8)}
		editsPerValue := max(2048, size/8) / len(edit.Changes)
		for _, callers := range []int{1, 1000} {
			b.Run(fmt.Sprint(size, "/", callers), func(b *testing.B) {
				data := open(b, newPath(b)).Data
				versions, saves := make([]services.Version, callers), make([]int, callers)
				save := func(i, _ int) {
					i %= callers
					w := services.Write{Key: key(fmt.Sprint("user_", i)), If: versions[i], Edit: edit}
					saves[i]++
					if w.If == "" || (saves[i]+i)%editsPerValue == 0 {
						w.Value, w.Edit = values[saves[i]/editsPerValue%2], nil
					}
					versions[i] = must(data.Put(b.Context(), w))
				}
				spread(callers, 2*callers, save)
				b.ResetTimer()
				spread(callers, b.N, save)
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "saves/s")
			})
		}
	}
}

// BenchmarkCreate makes tiny keys, as the archive of ids does.
func BenchmarkCreate(b *testing.B) {
	const together = 28
	backend := open(b, newPath(b))
	spread(100, b.N/together, func(caller, round int) {
		writes := make([]services.Write, together)
		for i := range writes {
			name := fmt.Sprint("user_", caller%100, "/", round, "-", i)
			writes[i] = services.Write{Key: key(name), Value: []byte("1")}
		}
		must(backend.PutAll(b.Context(), writes))
	})
}

func BenchmarkHandOver(b *testing.B) {
	for _, savers := range []int{0, 1, 1000} {
		b.Run(fmt.Sprint("beside/", savers), func(b *testing.B) {
			path := newPath(b)
			backend, owner := open(b, path), startChild(b, path)
			once := handOver(b, backend, owner)
			owner.do(b, fmt.Sprint("hammer ", savers))
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				once()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

func BenchmarkBeatOf10000Among100000(b *testing.B) {
	beats := open(b, newPath(b)).Beats
	snapshots := func(count int, body []byte) (put []services.Snapshot) {
		for i := range count {
			put = append(put, services.Snapshot{Key: key(fmt.Sprint("user_", i)), Body: body})
		}
		return put
	}
	changes := [][]services.Snapshot{snapshots(10_000, text("b", 150)), snapshots(10_000, text("c", 152))}
	must(beats.Beat(b.Context(), services.Beat{Server: "s", Seq: 1, Put: snapshots(100_000, text("a", 50))}))
	for seq := uint64(2); b.Loop(); seq++ {
		must(beats.Beat(b.Context(), services.Beat{Server: "s", Seq: seq, Base: seq - 1, Put: changes[seq%2]}))
	}
}

func BenchmarkLargeDatabase(b *testing.B) {
	const size = 200_000
	path := newPath(b)
	ctx, backend := b.Context(), open(b, path)
	numbers := fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) ", size)
	plain(b, path,
		numbers+"INSERT INTO bases SELECT 'Players', 'user_' || i, 1, 0, '', '', NULL, NULL, zeroblob(2048) FROM n",
		numbers+"INSERT INTO scores SELECT 'Top', 'user_' || i, i % 2 FROM n")
	middle := key(fmt.Sprint("user_", size/2))
	for _, call := range []struct {
		name string
		run  func()
	}{
		{"Get", func() { must(backend.Data.Get(ctx, middle)) }},
		{"10000 Gets at once", func() {
			spread(10_000, 10_000, func(_, n int) { must(backend.Data.Get(ctx, key(fmt.Sprint("user_", n)))) })
		}},
		{"Stores", func() { must(backend.Data.Stores(ctx)) }},
		{"Revisions", func() { must(backend.History.Revisions(ctx, middle, "", 50)) }},
		{"List 1000 values", func() {
			must(backend.Data.List(ctx, services.Listing{
				Store:  "Players",
				Cursor: "user_5",
				Limit:  1000,
				Values: true,
			}))
		}},
		{"Rank among ties", func() {
			must(backend.Ordered.Rank(ctx, services.Ranking{Board: "Top", Cursor: "1:user_15", Limit: 100}))
		}},
		{"Purge", func() { check(b, backend.History.Purge(ctx, middle)) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			for b.Loop() {
				call.run()
			}
		})
	}
}
