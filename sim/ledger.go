package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
)

// Invariant names something that the ledger checks.
type Invariant string

const (
	// AckLost means that the store, or a load, held less than was acknowledged.
	AckLost Invariant = "ack-lost"
	// ForeignWrite means that a server changed the data without holding the lock, using up a loan
	// or raising the load count. Creating a profile is allowed, and so is writing one that has never been locked.
	ForeignWrite Invariant = "foreign-write"
	// LoadCountBackwards means that a write lowered the load count.
	LoadCountBackwards Invariant = "load-count-backwards"
)

// Violation is one breach of an invariant.
type Violation struct {
	Invariant Invariant
	At        time.Duration
	Key       services.Key
	Detail    string
}

func (v Violation) Error() string {
	if v.Key == (services.Key{}) {
		return fmt.Sprintf("%s at %v: %s", v.Invariant, v.At, v.Detail)
	}
	return fmt.Sprintf("%s: %v at %v: %s", v.Invariant, v.Key, v.At, v.Detail)
}

// Commit is a write or a delete that has landed. A failover may yet undo one that
// landed while the standby was lost.
type Commit struct {
	Server        *Server
	Key           services.Key
	Cause         string
	Before, After Record
}

type ledger struct {
	acknowledged map[services.Key]counters
	violations   []Violation
	watchers     []func(Commit)
}

// counters are the numbers in some data, by path.
type counters map[jsontext.Pointer]float64

func countersIn(data string) counters {
	found := counters{}
	for path, text := range leaves(data) {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			found[path] = number
		}
	}
	return found
}

func (w *World) countersOf(value any) counters {
	data, err := json.Marshal(value, lenient)
	w.fail(err)
	return countersIn(string(data))
}

// Violations lists the breaches so far, oldest first.
func (w *World) Violations() []Violation { return slices.Clone(w.ledger.violations) }

// Violate records a breach of an invariant of one's own.
func (w *World) Violate(invariant Invariant, key services.Key, format string, args ...any) {
	v := Violation{invariant, w.Now(), key, fmt.Sprintf(format, args...)}
	w.ledger.violations = append(w.ledger.violations, v)
	w.Logf("VIOLATION %v", v)
}

// OnCommit calls watch, which must not block, as each write or delete lands.
func (w *World) OnCommit(watch func(Commit)) { w.ledger.watchers = append(w.ledger.watchers, watch) }

// Acknowledge tells the ledger that the library has reported progress as saved.
// progress has the shape of the profile's data and holds only numbers that never
// go down. Now and after every later write, each must be stored at no less.
func (w *World) Acknowledge(store, key string, progress any) {
	k := services.Key{Store: store, Name: key}
	floors := counters{}
	maps.Copy(floors, w.ledger.acknowledged[k])
	for path, number := range w.countersOf(progress) {
		if floor, ok := floors[path]; !ok || number > floor {
			floors[path] = number
		}
	}
	w.ledger.acknowledged[k] = floors
	w.requireFloors(k, floors, countersIn(w.Stored(store, key).Data), "at the acknowledgement, the store holds")
}

// Loading notes that a load starts. Give what it loads to the returned function,
// which requires all that had been acknowledged by the start.
func (w *World) Loading(store, key string) (loaded func(data any)) {
	k := services.Key{Store: store, Name: key}
	floors := w.ledger.acknowledged[k] // Acknowledge replaces this map and never changes it
	return func(data any) { w.requireFloors(k, floors, w.countersOf(data), "a load returned") }
}

func (w *World) requireFloors(key services.Key, floors, held counters, who string) {
	var short []jsontext.Pointer
	for path, floor := range floors {
		if held[path] < floor {
			short = append(short, path)
		}
	}
	if len(short) > 0 {
		path := slices.Min(short)
		w.Violate(AckLost, key, "%s %v at %s, and %v was acknowledged", who, held[path], path, floors[path])
	}
}

// audit checks a write that has just replaced a value. A delete has no Value.
func (w *World) audit(s *Server, write services.Write, replaced []byte) {
	key, before, after := write.Key, parseRecord(replaced), parseRecord(write.Value)
	if write.Value != nil {
		undoesFirstLoad := before.LoadCount == 1 && before.Holder == write.Writer && after.Data == ""
		if after.LoadCount < before.LoadCount && !undoesFirstLoad {
			w.Violate(LoadCountBackwards, key,
				"%s lowered it from %d to %d", s.Name(), before.LoadCount, after.LoadCount)
		}
		if isForeign(write.Writer, before, after) {
			w.Violate(ForeignWrite, key, "%q changed the data (%s) while the lock was held by %q",
				write.Writer, write.Cause, before.Holder)
		}
	}
	if floors := w.ledger.acknowledged[key]; floors != nil && after.Data != before.Data {
		w.requireFloors(key, floors, countersIn(after.Data), "a write by "+s.Name()+" left")
	}
	for _, watch := range w.ledger.watchers {
		watch(Commit{s, key, write.Cause, before, after})
	}
}

// auditFailover checks that a failover has undone nothing that was acknowledged.
func (w *World) auditFailover() {
	byName := func(a, b services.Key) int { return cmp.Or(cmp.Compare(a.Store, b.Store), cmp.Compare(a.Name, b.Name)) }
	for _, key := range slices.SortedFunc(maps.Keys(w.ledger.acknowledged), byName) {
		held := countersIn(w.Stored(key.Store, key.Name).Data)
		w.requireFloors(key, w.ledger.acknowledged[key], held, "a failover left")
	}
}

func isForeign(writer string, before, after Record) bool {
	neverLocked := before.LoadCount == 0 && before.Holder == ""
	holds := before.Holder != "" && before.Holder == writer
	borrows := before.LentTo != "" && before.LentTo == after.usedLoan
	if neverLocked || holds || borrows || after.LoadCount > before.LoadCount {
		return false
	}
	return before.Data != after.Data && !maps.Equal(comparableLeaves(before.Data), comparableLeaves(after.Data))
}

// comparableLeaves returns the values in data by their paths, without what a trip through Luau may drop or add.
func comparableLeaves(data string) map[jsontext.Pointer]string {
	found := leaves(data)
	maps.DeleteFunc(found, func(_ jsontext.Pointer, text string) bool { return text == "null" || text == "[]" })
	return found
}
