package specs

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const maxData = 4_194_304

var noDebt = options{Validate: func(d *Player) error {
	if d.Coins < 0 {
		return fmt.Errorf("coins: %w", errGame)
	}
	return nil
}}

// storeOf opens a store of another type than Player.
func storeOf[T any](w *world, s *sim.Server, o keepblox.StoreOptions[T]) *keepblox.Store[T] {
	w.t.Helper()
	store, err := keepblox.NewStore(s.KeepBlox(), players, o)
	w.ok(err)
	return store
}

func asStored(coins int, extra string) string {
	return fmt.Sprintf(`{"coins":%d,"name":"","items":null,"stats":null,"extra":%s}`, coins, extra)
}

// fill brings a new player's data to exactly this size as JSON.
func fill(size int) func(*Player) {
	return func(d *Player) { d.Name = strings.Repeat("n", size-len(asStored(0, "null"))) }
}

// nested is a value that nests n deep.
func nested(n int) (v any) {
	for range n {
		v = []any{v}
	}
	return v
}

func TestBadValueIsRepairedInWhatIsStoredAndReportedOnce(t *testing.T) {
	for _, c := range []struct {
		name, path, stored string
		value              any
	}{
		{"bad UTF-8", "Data.extra.bad", `{"bad":"a�b","good":1}`, "a\xffb"},
		{"cut emoji", "Data.extra.bad", `{"bad":"a���","good":1}`, "a😀"[:4]},
		{"NaN", "Data.extra.bad", `{"good":1}`, math.NaN()},
		{"infinity", "Data.extra.bad[1]", `{"bad":[1,2],"good":1}`, []any{1, math.Inf(1), 2}},
		{"function", "Data.extra.bad", `{"good":1}`, func() {}},
		{"channel", "Data.extra.bad", `{"good":1}`, make(chan int)},
		{"bad key", "Data.extra.bad", `{"bad":{"k":2},"good":1}`, map[string]any{"\xff": 1, "k": 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				a := w.start("A")
				p := a.load(ana).change(func(d *Player) { d.Extra = map[string]any{"bad": c.value, "good": 1} })
				for coins := range int64(3) {
					w.beats(1)
					p.set(coins).save()
				}
				equal(w, "the stored data", w.record(ana).Data, asStored(2, c.stored))
				equal(w, "the game's own value", fmt.Sprint(p.data().Extra["bad"]), fmt.Sprint(c.value))
				p.release()
				a.reported("repair", c.path)
			}, databases...)
		})
	}
}

func TestDataThatContainsItselfIsSavedWithoutTheLoop(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A")
		p := a.load(ana).change(func(d *Player) {
			shared := []any{1}
			d.Extra = map[string]any{"a": shared, "b": shared}
			d.Extra["self"] = d.Extra
		})
		w.ok(p.do(func() error { return p.Update(func(d *Player) error { d.Coins++; return nil }) }))
		w.beats(1)
		p.release()
		equal(w, "the stored data", w.record(ana).Data, asStored(1, `{"a":[1],"b":[1]}`))
		a.reported("repair", "Data.extra.self")
	}, databases...)
}

func TestBadValueDoesNotStopTheSnapshots(t *testing.T) {
	sized(t, func(w *world, o options) {
		a := w.start("A", o)
		played := a.load(ana).change(func(d *Player) { d.Name = "a\xff" }).play()
		w.beats(4)
		a.reported("repair", "Data.name")
		a.Crash()
		d := w.start("B", o).load(ana).data()
		w.aboutABeat(d.Coins, *played)
		equal(w, "the name", d.Name, "a\uFFFD")
	})
}

func TestNULSurvivesInValuesAndMapKeys(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).change(func(d *Player) { d.Name, d.Stats = "a\x00b", map[string]int64{"\x00": 1} })
		same(w, p.crash().release().s.load(ana).data(), Player{Name: "a\x00b", Stats: map[string]int64{"\x00": 1}})
	}, databases...)
}

// unstorable lists the ways in which data is refused.
var unstorable = []struct {
	name    string
	spoil   func(*Player)
	want    error
	mention string
}{
	{
		"too deep", func(d *Player) { d.Extra = map[string]any{"deep": nested(300)} },
		keepblox.ErrSchema, "Data.extra.deep[0]",
	},
	{"invalid", func(d *Player) { d.Coins = -1 }, keepblox.ErrSchema, "coins: the game said no"},
}

func refusals(t *testing.T, story func(w *world, p *session, spoil func(), refused func(error))) {
	for _, u := range unstorable {
		t.Run(u.name, func(t *testing.T) {
			sized(t, func(w *world, o options) {
				o.Validate, o.Config.Renew = noDebt.Validate, 10*w.beat
				p := w.start("A", o).load(ana)
				story(w, p, func() { p.set(1000).change(u.spoil) }, func(err error) {
					w.t.Helper()
					w.is(err, u.want)
					w.mentions(err, u.mention)
					w.check(!errors.Is(err, keepblox.ErrUnknownOutcome), "a refusal is in doubt: %v", err)
				})
			})
		})
	}
}

func TestRefusedDataFailsTheSaveAndNotTheLeaseOrTheRelease(t *testing.T) {
	refusals(t, func(w *world, p *session, spoil func(), refused func(error)) {
		p.set(1).save()
		spoil()
		refused(p.trySave())
		refused(p.trySave())
		lease := w.own().Lease
		w.beats(21)
		between(w, "the moves of the lease", w.own().Lease-lease, 2, 3)
		refused(p.tryRelease())
		w.freeWith(ana, 1)
		p.s.reported("refused")
		refused(p.s.reports("refused")[0])
	})
}

func TestLastGoodSnapshotIsStoredWhenTheDataTurnsUnstorable(t *testing.T) {
	refusals(t, func(w *world, p *session, spoil func(), refused func(error)) {
		p.set(1).save().set(2)
		w.beats(1)
		spoil()
		w.beats(1)
		refused(p.trySave())
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
		p.change(func(d *Player) { d.Coins, d.Extra = 3, nil })
		w.beats(1)
		p.set(4).crash().has(4)
	})
}

func TestRefusalNeverStoresASnapshotOlderThanASave(t *testing.T) {
	refusals(t, func(w *world, p *session, spoil func(), refused func(error)) {
		p.set(1)
		w.beats(1)
		p.set(2).save()
		spoil()
		refused(p.tryRelease())
		w.freeWith(ana, 2)
	})
}

func TestRefusedDataNeverReachesASnapshot(t *testing.T) {
	refusals(t, func(w *world, p *session, spoil func(), _ func(error)) {
		p.set(2)
		w.beats(1)
		spoil()
		w.beats(3)
		between(w, "the exposure", p.s.KeepBlox().Health().Exposure, w.beat, 4*w.beat)
		p.crash(noDebt).has(2)
	})
}

func TestRefusedDataNeverBlocksAHandOver(t *testing.T) {
	refusals(t, func(w *world, p *session, spoil func(), refused func(error)) {
		p.set(2)
		w.beats(1)
		spoil()
		between(w, "the hand-over's time", w.start("B", noDebt).load(ana).has(2).load.Took(), 0, w.soon+w.soon/4)
		refused(p.tryRelease())
	})
}

func TestValidateChecksALoad(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":-1}`)
		w.is(w.start("A", noDebt).try(ana), keepblox.ErrSchema, errGame)
		equal(w, "the writes", w.writes(""), 0)
	}, databases...)
}

func TestRepairedDataMustPassValidateToo(t *testing.T) {
	sized(t, func(w *world, o options) {
		o.Validate = func(d *Player) error { return refuseIf(len(d.Name) > 2) }
		p := w.start("A", o).load(ana).change(func(d *Player) { d.Coins, d.Name = 1, "\xff" })
		w.is(p.trySave(), keepblox.ErrSchema)
		p.crash(o).has(0)
	}, databases...)
}

func TestSizeLimitIsExactAndNamesTheFieldThatGrew(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A")
		p := a.load(ana).change(fill(maxData + 1))
		err := p.trySave()
		w.is(err, keepblox.ErrTooLarge)
		w.mentions(err, "Data.name", fmt.Sprint(maxData))
		w.is(p.change(fill(maxData+2)).trySave(), keepblox.ErrTooLarge)
		a.reported("refused", "Data.name")

		w.ok(p.change(fill(maxData)).tryRelease())
		equal(w, "the stored size", len(w.record(ana).Data), maxData)
	}, databases...)
}

func TestSnapshotNeverTakesDataOverTheLimit(t *testing.T) {
	small := roblox
	small.Traits.ValueBytes = 20_000
	spec(t, func(w *world) {
		p := w.start("A", options{Template: Player{Name: strings.Repeat("n", 15_000)}}).load(ana)
		steps := int64(0)
		for len(p.s.reports("refused")) == 0 {
			w.check(steps < 20, "the data is never refused")
			p.save().change(func(d *Player) { d.Coins++; d.Items = append(d.Items, strings.Repeat("i", 500)) })
			w.beats(1)
			steps++
		}
		w.is(p.trySave(), keepblox.ErrTooLarge)
		p.crash().has(steps - 1).release()
	}, small)
}

func TestWhatIsStoredOverTheLimitCanBeLoadedAndShrunk(t *testing.T) {
	specOver(t, 1, func(w *world) {
		w.plant(ana, fmt.Sprintf(`{"coins":1,"name":"%s"}`, strings.Repeat("n", maxData)))
		p := w.start("A").load(ana)
		w.is(p.set(2).trySave(), keepblox.ErrTooLarge)
		p.change(func(d *Player) { d.Name = "" }).release()
		equal(w, "the stored data", w.record(ana).Data, asStored(2, "null"))
	}, databases...)
}

func TestDataAboveTheThresholdIsCompressedAndBothFormsAreRead(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A", options{CompressAbove: 5000}), w.start("B")
		p := a.load(ana).change(fill(5000)).save()
		w.check(!w.compressed(), "data at the threshold is compressed")
		want := p.change(fill(5001)).save().data()
		w.check(w.compressed(), "data above the threshold is not compressed")
		between(w, "the record's size", len(w.record(ana).Raw), 0, 1000)
		q := b.load(ana)
		same(w, q.data(), want)
		q.set(1).save()
		w.check(!w.compressed(), "a store without compression stored it compressed")
	}, databases...)
}

func TestCompressedProfileLosesAboutOneBeat(t *testing.T) {
	spec(t, func(w *world) {
		o := options{CompressAbove: 1000, Template: Player{Items: items(8000)}}
		p := w.start("A", o).load(ana).set(1).save().set(2).crash(o).has(2)
		equal(w, "the items", len(p.data().Items), len(o.Template.Items))
		w.check(w.compressed(), "the takeover expanded the data")
	})
}

func TestSizeLimitAppliesToTheCompressedData(t *testing.T) {
	small := roblox
	small.Traits.ValueBytes = 20_000
	spec(t, func(w *world) {
		p := w.start("A", options{CompressAbove: 1000}).load(ana)
		p.change(func(d *Player) { d.Name = strings.Repeat("n", 100_000) }).save()
		err := p.change(func(d *Player) {
			for range 10_000 {
				d.Items = append(d.Items, fmt.Sprint(w.Rand().Uint64()))
			}
		}).trySave()
		w.is(err, keepblox.ErrTooLarge)
		w.mentions(err, "when compressed", "Data.items")
	}, small)
}

func TestSnapshotThatFitsOnlyWhenCompressedIsRecovered(t *testing.T) {
	small := roblox
	small.Traits.ValueBytes = 20_000
	spec(t, func(w *world) {
		o := options{
			CompressAbove: 18_000, Config: keepblox.Config{SnapshotBytes: 10_000},
			Template: Player{Items: items(16_000)},
		}
		p := w.start("A", o).load(ana).change(func(d *Player) { d.Coins, d.Name = 1, strings.Repeat("n", 8000) })
		p.crash(o).has(1)
	}, small)
}

func TestEveryDigitOfA64BitIntegerSurvives(t *testing.T) {
	type ids struct {
		Signed   []int64
		Unsigned uint64
		Any      any
	}
	spec(t, func(w *world) {
		want := ids{[]int64{1<<53 + 1, math.MinInt64, math.MaxInt64}, math.MaxUint64, int64(1<<53 + 1)}
		a := w.Start("A")
		p, err := sim.Load(a, storeOf(w, a, keepblox.StoreOptions[ids]{}), ana)
		w.ok(err)
		w.ok(inTask(a, func() error { return p.Mutate(func(d *ids) { *d = want }) }))
		w.beats(1)
		a.Crash()

		b := w.Start("B")
		keep := func(keepblox.Fields) error { return nil }
		o := keepblox.StoreOptions[ids]{Migrations: []keepblox.Migration{{Up: keep, Down: keep}}, WriteVersion: new(0)}
		p, err = sim.Load(b, storeOf(w, b, o), ana)
		w.ok(err)
		w.ok(b.Do(p.Release))
		var got ids
		w.ok(inTask(b, func() error { got = p.Data(); return nil }))
		equal(w, "the data", fmt.Sprint(got), fmt.Sprint(want))
		for _, digits := range []string{
			"9007199254740993,-9223372036854775808,9223372036854775807", "18446744073709551615",
		} {
			w.check(strings.Contains(w.record(ana).Data, digits), "%s is not in %s", digits, w.record(ana).Data)
		}
	}, databases...)
}

func TestTemplateFillsWhatAnOldProfileLacksAndNothingElse(t *testing.T) {
	type settings struct {
		Music  bool `json:"music,omitempty"`
		Volume int  `json:"volume"`
	}
	type profile struct {
		Lives    int            `json:"lives,omitzero"`
		Settings settings       `json:"settings"`
		Bag      map[string]int `json:"bag"`
		Slots    map[int]string `json:"slots"`
	}
	spec(t, func(w *world) {
		w.plant(ana, `{"settings":{"music":true},"bag":{"axe":1},"slots":[]}`)
		a := w.Start("A")
		template := profile{3, settings{true, 7}, map[string]int{"sword": 1}, map[int]string{1: "starter"}}
		store := storeOf(w, a, keepblox.StoreOptions[profile]{Template: template})
		visit := func(want profile, change func(*profile)) {
			p, err := sim.Load(a, store, ana)
			w.ok(err)
			var got string
			w.ok(inTask(a, func() error { return p.Mutate(func(d *profile) { got = fmt.Sprint(*d); change(d) }) }))
			equal(w, "the data", got, fmt.Sprint(want))
			w.ok(a.Do(p.Release))
		}
		played := profile{Slots: map[int]string{12: "hat"}}
		visit(profile{3, settings{true, 7}, map[string]int{"axe": 1}, nil}, func(d *profile) { *d = played })
		visit(played, func(*profile) {})
	}, databases...)
}

func TestFieldsThatThisBuildDoesNotKnowSurvive(t *testing.T) {
	spec(t, func(w *world) {
		w.Plant(players, ana, `{"Data":{"coins":1,"pets":{"cat":9007199254740993}},"Top":"t","GlobalUpdates":[0,[]],`+
			`"MetaData":{"SessionLoadCount":1,"MetaTags":{"vip":true},"KeepBlox":{"lease":1,"future":"f"}}}`)
		p := w.start("A").load(ana)
		w.is(p.do(func() error { return p.Update(func(*Player) error { return errGame }) }), errGame)
		p.set(2).save().set(3).crash().has(3).change(func(d *Player) { *d = Player{Coins: 4} }).release()
		for _, part := range []string{
			`"pets":{"cat":9007199254740993}`, `"Top":"t"`, `"MetaTags":{"vip":true}`, `"future":"f"`,
		} {
			w.check(strings.Contains(w.record(ana).Raw, part), "%s is not in %s", part, w.record(ana).Raw)
		}
	})
}

// brittle is a type of the game's whose marshaler can panic.
type brittle struct{ Broken bool }

func (b brittle) MarshalJSON() ([]byte, error) {
	if b.Broken {
		panic("a bug in the marshaler")
	}
	return []byte("1"), nil
}

func (*brittle) UnmarshalJSON([]byte) error { return nil }

func TestMarshalerThatPanicsCostsOnlyItsValue(t *testing.T) {
	type profile struct {
		Thing brittle
		Coins int
	}
	spec(t, func(w *world) {
		a := w.Start("A")
		p, err := sim.Load(a, storeOf(w, a, keepblox.StoreOptions[profile]{}), ana)
		w.ok(err)
		w.ok(inTask(a, func() error { return p.Mutate(func(d *profile) { d.Thing.Broken, d.Coins = true, 5 }) }))
		w.beats(1)
		w.ok(a.Do(p.Release))
		w.mentions(errors.Join(a.Errors()...), "Data.Thing", "a bug in the marshaler")
		equal(w, "the stored data", w.record(ana).Data, `{"Thing":1,"Coins":5}`)
		equal(w, "the holder", w.record(ana).Holder, "")
	}, databases...)
}

func (w *world) entry(key string) services.Entry {
	entry, err := w.Direct().Data.Get(w.t.Context(), services.Key{Store: players, Name: key})
	w.ok(err)
	return entry
}

func (p *session) tags() (text string) {
	p.s.w.ok(p.do(func() error { text = fmt.Sprint(p.UserIDs(), p.Metadata()); return nil }))
	return text
}

func TestUserIDsAndMetadataAreStoredWithTheData(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		w.ok(p.do(func() error {
			return errors.Join(p.AddUserID(1), p.AddUserID(2), p.AddUserID(1),
				p.SetMetadata(keepblox.Fields{"region": "eu"}))
		}))
		entry := p.save().s.w.entry(ana)
		equal(w, "the key's tags", fmt.Sprint(entry.UserIDs, string(entry.Attributes)), `[1 2]{"region":"eu"}`)

		w.ok(p.do(func() error { return errors.Join(p.RemoveUserID(1), p.SetMetadata(keepblox.Fields{"tier": 2})) }))
		q := p.crash()
		equal(w, "the tags after a crash", q.tags(), "[2] map[tier:2]")
		w.ok(q.do(func() error { return errors.Join(q.RemoveUserID(2), q.SetMetadata(nil)) }))
		equal(w, "the tags once removed", q.crash().release().s.load(ana).tags(), "[] map[]")
	})
}

func TestTagsThatOthersSetOnTheKeySurviveEveryWrite(t *testing.T) {
	spec(t, func(w *world) {
		_, err := w.Direct().Data.Put(w.t.Context(), services.Write{
			Key: services.Key{Store: players, Name: ana}, Value: []byte(record(`{}`, 0)),
			UserIDs: []int64{7}, Attributes: []byte(`{"a":1}`),
		})
		w.ok(err)
		var wiped []string
		w.OnCommit(func(c sim.Commit) {
			if entry := w.entry(ana); fmt.Sprint(entry.UserIDs, string(entry.Attributes)) != `[7]{"a":1}` {
				wiped = append(wiped, c.Cause)
			}
		})
		a := w.start("A", options{Config: keepblox.Config{Renew: 10 * time.Second}})
		p := a.load(ana).set(1).save()
		equal(w, "the tags", p.tags(), "[7] map[a:1]")
		a.deaf()
		w.start("B").load(ana).set(2).crash().release()
		w.check(len(wiped) == 0 && w.writes("request") > 0, "the tags were wiped by %v", wiped)
	})
}

func TestTagsPastTheBackEndsLimitsAreRefused(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		for id := range int64(w.Traits.UserIDs) {
			w.ok(p.do(func() error { return p.AddUserID(id) }))
		}
		metadata := func(size int) error {
			return p.do(func() error {
				return p.SetMetadata(keepblox.Fields{"k": strings.Repeat("v", size-len(`{"k":""}`))})
			})
		}
		w.ok(metadata(w.Traits.AttributeBytes))
		before := p.tags()
		w.is(metadata(w.Traits.AttributeBytes+1), keepblox.ErrTooLarge)
		w.is(p.do(func() error { return p.AddUserID(1000) }), keepblox.ErrTooLarge)
		w.is(p.do(func() error { return p.AddUserID(-1) }), keepblox.ErrInvalid)
		w.is(p.do(func() error { return p.SetMetadata(keepblox.Fields{"k": math.NaN()}) }), keepblox.ErrSchema)
		equal(w, "the tags", p.release().s.load(ana).tags(), before)
	}, everyModel...)
}

func TestSnapshotNeverTakesCompressedDataOverTheLimit(t *testing.T) {
	small := database
	small.Traits.ValueBytes = 20_000
	spec(t, func(w *world) {
		o := options{CompressAbove: 1000, Template: Player{Name: strings.Repeat("n", 100_000)}}
		p := w.start("A", o).load(ana).set(1).save().change(func(d *Player) {
			for d.Coins = 2; len(d.Items) < 3000; {
				d.Items = append(d.Items, fmt.Sprint(w.Rand().Uint64()))
			}
		})
		p.crash(o).has(1).s.quiet()
		p.s.reported("refused", "when compressed")
	}, small)
}

func TestDataThatWouldLoadAsCompressedIsRefused(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.Start("A")
		store := storeOf(w, a, keepblox.StoreOptions[map[string]any]{})
		wrapper := map[string]any{"__KeepBlox": "zstd1", "z": map[string]any{"m": nil, "t": "buffer", "base64": "AAAA"}}
		p, err := sim.Load(a, store, ana)
		w.ok(err)
		w.ok(inTask(a, func() error { return p.Mutate(func(d *map[string]any) { *d = wrapper }) }))
		w.beats(1)
		w.is(a.Do(p.Release), keepblox.ErrSchema)
		_, err = sim.Load(a, store, ana)
		w.ok(err)
	}, databases...)
}
