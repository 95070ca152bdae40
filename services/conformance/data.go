package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
)

var dataChecks = []check{
	{"data/a missing key is the zero entry", missingKey},
	{"data/a write is read at once by another client", freshReads},
	{"data/a write lands only on the version it names", conditionalPut},
	{"data/a delete lands only on the version it names", conditionalDelete},
	{"data/versions never repeat", versionsNeverRepeat},
	{"data/one of many racing writers wins", racingWriters},
	{"data/racing increments all count", racingIncrements},
	{"data/a conflict does not fail its neighbours", neighbours},
	{"data/a write replaces user ids and attributes", metadata},
	{"data/values keep their meaning", oddValues},
	{"data/64-bit integers keep their digits", longIntegers},
	{"data/odd names stay apart", oddKeys},
	{"data/the largest value fits", largestValue},
	{"data/a value over the limit is refused", oversizeValue},
	{"data/age counts from the last write", entryAge},
	{"data/calls honour their context", dataContext},
}

// key names a key in the trial's store. It is removed at the end.
func (t *trial) key(name string) services.Key { return t.keyIn("", name) }

func (t *trial) keyIn(store, name string) services.Key {
	key := services.Key{Store: t.Prefix + store, Name: name}
	if t.tracked == nil {
		t.tracked = map[services.Key]bool{}
	}
	if !t.tracked[key] {
		t.tracked[key] = true
		t.cleanup(func() { t.erase(key) })
	}
	return key
}

func (t *trial) erase(key services.Key) {
	if version := t.get(t.A, key).Version; version != "" {
		t.ok(t.A.Data.Delete(t.ctx, key, version), "Delete")
	}
	if t.A.History != nil && len(t.revisions(key, "", 1)) > 0 {
		t.ok(t.A.History.Purge(t.ctx, key), "Purge")
	}
}

func (t *trial) get(client *services.Backend, key services.Key) services.Entry {
	entry, err := client.Data.Get(t.ctx, key)
	t.ok(err, fmt.Sprintf("Get of %q", key))
	t.require(entry.Age >= 0, "%q has the negative Age %v", key, entry.Age)
	return entry
}

func (t *trial) write(client *services.Backend, w services.Write) services.Version {
	version, err := client.Data.Put(t.ctx, w)
	t.ok(err, fmt.Sprintf("Put of %q", w.Key))
	t.require(version != "" && version != w.If, "Put on version %q returned version %q", w.If, version)
	return version
}

func (t *trial) put(key services.Key, on services.Version, value []byte) services.Version {
	return t.write(t.A, services.Write{Key: key, If: on, Value: value})
}

func (t *trial) holds(key services.Key, version services.Version, value []byte) {
	t.isEntry(fmt.Sprintf("%q", key), t.get(t.B, key), version, value)
}

func (t *trial) isEntry(what string, entry services.Entry, version services.Version, value []byte) {
	t.require(entry.Version == version, "%s is at version %q; want %q", what, entry.Version, version)
	t.same("the value of "+what, entry.Value, value)
	if version == "" {
		t.require(entry.Value == nil && entry.Age == 0 && entry.UserIDs == nil && entry.Attributes == nil,
			"%s should be the zero Entry: %+v", what, entry)
	}
}

func (t *trial) hasMetadata(entry services.Entry, w services.Write) {
	t.require(slices.Equal(entry.UserIDs, w.UserIDs), "the user ids are %v; want %v", entry.UserIDs, w.UserIDs)
	if w.Attributes != nil || meaning(entry.Attributes) != "{}" {
		t.same("the attributes", entry.Attributes, w.Attributes)
	}
}

func labelled(key services.Key) services.Write {
	return services.Write{
		Key: key, Value: number(1), UserIDs: []int64{7_000_000_001, 3}, Attributes: []byte(`{"région":"eu","tier":2}`),
	}
}

func missingKey(t *trial) {
	t.holds(t.key("absent"), "", nil)
	t.put(t.key("present"), "", number(1))
	t.holds(t.key("absent"), "", nil)
	t.holds(t.keyIn("other", "present"), "", nil)
}

func freshReads(t *trial) {
	key := t.key("k")
	var version services.Version
	for i := range 6 {
		version = t.write(t.client(i/2), services.Write{Key: key, If: version, Value: number(i)})
		t.isEntry("the key on A", t.get(t.A, key), version, number(i))
		t.isEntry("the key on B", t.get(t.B, key), version, number(i))
	}
}

func conditionalPut(t *trial) {
	key, absent := t.key("k"), t.key("absent")
	old := t.put(key, "", number(1))
	current := t.put(key, old, number(2))
	for _, on := range []services.Version{"", old} {
		_, err := t.B.Data.Put(t.ctx, services.Write{Key: key, If: on, Value: number(3)})
		t.fails(err, services.ErrConflict, fmt.Sprintf("Put on version %q, not the current one", on))
		t.holds(key, current, number(2))
	}
	_, err := t.B.Data.Put(t.ctx, services.Write{Key: absent, If: current, Value: number(3)})
	t.fails(err, services.ErrConflict, "Put on a version of a missing key")
	t.holds(absent, "", nil)
	_, err = t.B.Data.Put(t.ctx, services.Write{Key: key, If: "no version", Value: number(3)})
	t.require(err != nil, "Put on a malformed version succeeded")
	t.holds(key, current, number(2))
}

func conditionalDelete(t *trial) {
	key := t.key("k")
	old := t.put(key, "", number(1))
	current := t.put(key, old, number(2))
	for _, on := range []services.Version{"", old} {
		t.fails(t.B.Data.Delete(t.ctx, key, on), services.ErrConflict,
			fmt.Sprintf("Delete at version %q, not the current one", on))
		t.holds(key, current, number(2))
	}
	t.ok(t.A.Data.Delete(t.ctx, key, current), "Delete")
	t.holds(key, "", nil)
	t.fails(t.B.Data.Delete(t.ctx, key, current), services.ErrConflict, "Delete of a missing key")
	t.fails(t.B.Data.Delete(t.ctx, key, ""), services.ErrConflict, "Delete of a missing key at the empty version")
	_, err := t.B.Data.Put(t.ctx, services.Write{Key: key, If: current, Value: number(3)})
	t.fails(err, services.ErrConflict, "Put on the deleted version")
	t.holds(key, "", nil)
}

func versionsNeverRepeat(t *trial) {
	key := t.key("k")
	var seen []services.Version
	for life := range 3 {
		var version services.Version
		for range 2 {
			version = t.write(t.client(life), services.Write{Key: key, If: version, Value: number(1)})
			t.require(!slices.Contains(seen, version), "version %q came again after %q", version, seen)
			seen = append(seen, version)
		}
		t.ok(t.A.Data.Delete(t.ctx, key, version), "Delete")
		if life == 1 {
			t.purgeIfPossible(key)
		}
	}
}

func (t *trial) purgeIfPossible(key services.Key) {
	if t.A.History != nil {
		if err := t.A.History.Purge(t.ctx, key); !errors.Is(err, errors.ErrUnsupported) {
			t.ok(err, "Purge")
		}
	}
}

func racingWriters(t *trial) {
	key := t.key("k")
	var on services.Version
	for round := range 4 {
		won := make([]services.Version, 8)
		t.together(len(won), func(i int, client *services.Backend) {
			version, err := client.Data.Put(t.ctx, services.Write{Key: key, If: on, Value: number(10*round + i)})
			if !errors.Is(err, services.ErrConflict) {
				t.ok(err, "Put")
				won[i] = version
			}
		})
		winners := slices.DeleteFunc(slices.Clone(won), func(v services.Version) bool { return v == "" })
		t.require(len(winners) == 1, "%d of %d writes on version %q landed; want 1", len(winners), len(won), on)
		on = winners[0]
		t.holds(key, on, number(10*round+slices.Index(won, on)))
	}
}

func racingIncrements(t *trial) {
	const writers, each = 4, 3
	key := t.key("k")
	t.put(key, "", number(0))
	var conflicts atomic.Int64
	t.together(writers, func(_ int, client *services.Backend) {
		for done := 0; done < each; {
			entry := t.get(client, key)
			var counter struct {
				N int `json:"n"`
			}
			t.ok(json.Unmarshal(entry.Value, &counter), "reading the counter")
			_, err := client.Data.Put(t.ctx, services.Write{Key: key, If: entry.Version, Value: number(counter.N + 1)})
			if errors.Is(err, services.ErrConflict) {
				t.require(conflicts.Add(1) <= (writers-1)*writers*each,
					"more conflicts than other writers can have caused")
				continue
			}
			t.ok(err, "Put")
			done++
		}
	})
	t.same("the counter", t.get(t.B, key).Value, number(writers*each))
}

func neighbours(t *trial) {
	keys := make([]services.Key, 24)
	versions := make([]services.Version, len(keys))
	for i := range keys {
		keys[i] = t.key(fmt.Sprint("k", i))
		if i%3 == 0 {
			versions[i] = t.put(keys[i], "", number(i))
		}
	}
	t.together(len(keys), func(i int, client *services.Backend) {
		if i%3 != 0 {
			versions[i] = t.write(client, services.Write{Key: keys[i], Value: number(i)})
			return
		}
		_, err := client.Data.Put(t.ctx, services.Write{Key: keys[i], Value: number(-1)})
		t.fails(err, services.ErrConflict, "creating a key that exists")
	})
	for i, key := range keys {
		t.holds(key, versions[i], number(i))
	}
}

func metadata(t *trial) {
	w := labelled(t.key("k"))
	w.If = t.write(t.A, w)
	t.hasMetadata(t.get(t.B, w.Key), w)
	w.UserIDs, w.Attributes = []int64{5}, []byte(`{"other":true}`)
	w.If = t.write(t.A, w)
	t.hasMetadata(t.get(t.B, w.Key), w)
	w.UserIDs, w.Attributes = nil, nil
	t.write(t.A, w)
	t.hasMetadata(t.get(t.B, w.Key), w)
}

func (t *trial) roundTrip(values ...string) {
	key := t.key("k")
	var version services.Version
	for _, value := range values {
		version = t.put(key, version, []byte(value))
		t.holds(key, version, []byte(value))
	}
}

func oddValues(t *trial) {
	t.roundTrip(
		`{"nul":"a\u0000b","k\u0000":1}`,
		`{"text":"'\"\\ %s <&> é 玩家 🎮 \ud83c\udfae \u2028\n"}`,
		`{"z":[1,[2,{"y":false}]],"a":0.1,"tiny":5e-324,"huge":1e300,"":-7}`,
		`[1,"two"]`, `"text"`, `42`, `true`,
	)
}

func longIntegers(t *trial) {
	t.roundTrip(`{"ids":[9007199254740993,9223372036854775807,-9223372036854775808,18446744073709551615]}`)
}

func oddKeys(t *trial) {
	longest := strings.Repeat("k", t.A.Traits.KeyBytes-1)
	keys := []services.Key{
		t.key(longest + "a"), t.key(longest + "b"), t.keyIn(longest[len(t.Prefix)-1:], "k"),
		t.keyIn("s/a", "b"), t.keyIn("s", "a/b"), t.keyIn("S", "a/b"), t.keyIn(`é%_'"`, "b"),
	}
	for _, name := range oddNames {
		keys = append(keys, t.key(name))
	}
	versions := make([]services.Version, len(keys))
	for i, key := range keys {
		versions[i] = t.put(key, "", number(i))
	}
	for i, key := range keys {
		t.holds(key, versions[i], number(i))
	}
}

func largestValue(t *trial) {
	size := t.A.Traits.ValueBytes
	if size == 0 {
		size = 4<<20 + 2<<20 // the data, and the rest of its record
	}
	if t.A.Traits.SpacedValues {
		size-- // the value has one colon
	}
	key, value := t.key("k"), sized(size)
	t.holds(key, t.put(key, "", value), value)
}

func oversizeValue(t *trial) {
	t.skipIf(t.A.Traits.ValueBytes == 0, "the back end states no limit")
	key := t.key("k")
	version := t.put(key, "", number(1))
	_, err := t.A.Data.Put(t.ctx, services.Write{Key: key, If: version, Value: sized(t.A.Traits.ValueBytes + 1024)})
	t.fails(err, services.ErrRefused, "Put of a value over Traits.ValueBytes")
	t.holds(key, version, number(1))
}

func entryAge(t *trial) {
	key := t.key("k")
	var version services.Version
	for i := range 2 {
		before := t.Runtime.Elapsed()
		version = t.put(key, version, number(i))
		after := t.Runtime.Elapsed()
		t.sleep(2 * t.tick())
		asked := t.Runtime.Elapsed()
		t.checkAge("the entry", t.get(t.B, key).Age, before, after, asked)
	}
}

func dataContext(t *trial) {
	ctx, data, key := t.cancelled(), t.A.Data, t.key("k")
	_, err := data.Get(ctx, key)
	t.fails(err, context.Canceled, "a cancelled Get")
	_, err = data.Put(ctx, services.Write{Key: key, Value: number(1)})
	t.fails(err, context.Canceled, "a cancelled Put")
	t.fails(data.Delete(ctx, key, t.put(t.key("other"), "", number(1))), context.Canceled, "a cancelled Delete")
	_, err = data.List(ctx, services.Listing{Store: key.Store, Limit: 1})
	t.fails(err, context.Canceled, "a cancelled List")
	_, err = data.Stores(ctx)
	t.fails(err, context.Canceled, "a cancelled Stores")
}
