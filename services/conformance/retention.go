package conformance

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// The bounds that [services.History] states.
const recentVersions, playVersions, operatorVersions = 12, 32, 100

var retentionChecks = []check{
	{"history/loads and offline edits push out only each other", floodOfLoadsAndEdits},
	{"history/play pushes out only older play", floodOfPlay},
	{"history/operators' changes push out only older ones", floodOfOperatorChanges},
	{"history/no flood pushes out an hour's last version", floodAfterHours},
	{"history/versions that share their data come back whole", sharedData},
}

// career writes one key as a game and its operators would, and remembers every version.
type career struct {
	*trial
	key      services.Key
	version  services.Version
	coins    int
	loads    int64
	receipts []string
	values   map[services.Version][]byte
	began    time.Time // by the service's clock
}

func (t *trial) newCareer() *career {
	t.history()
	t.skipIf(t.hourly(), "the service keeps only one version an hour")
	c := &career{trial: t, key: t.key("k"), values: map[services.Version][]byte{}}
	c.step("claim", true)
	c.began = t.revisions(c.key, "", 1)[0].At
	return c
}

// step makes one write and returns the version that it replaced.
func (c *career) step(cause string, keep bool) (replaced services.Version) {
	c.loads++
	// The data uses the names of the record's own members, which must not be taken for its end.
	data := fmt.Appendf(nil, `{"MetaData":{"SessionLoadCount":1},"coins":%d}`, c.coins)
	record := wire.Record{}.Created(data, 0, 1)
	record.Meta.Own.Receipts = c.receipts
	record.Meta.Count, record.Meta.Updated = c.loads, c.loads
	w := services.Write{Key: c.key, If: c.version, Value: record.Encode(), Cause: cause, KeepPrevious: keep}
	replaced, c.version = c.version, c.write(c.client(int(c.loads)), w)
	c.values[c.version] = w.Value
	return replaced
}

// session loads, earns and releases. It returns the versions before and after.
func (c *career) session(earned int) []services.Version {
	before := c.step("claim", true)
	c.coins += earned
	c.step("release", false)
	return []services.Version{before, c.version}
}

// change alters the data without a session. It returns the versions before and after.
func (c *career) change(cause string) []services.Version {
	c.coins++
	before := c.step(cause, true)
	return []services.Version{before, c.version}
}

// keeps requires the history to hold the given versions whole, and returns all that it lists.
func (c *career) keeps(what string, versions []services.Version) []services.Revision {
	listed := c.revisions(c.key, "", 1000)
	for _, version := range versions {
		i := slices.IndexFunc(listed, func(r services.Revision) bool { return r.Version == version })
		c.require(i >= 0, "the history has lost %s: %s", what, clip(c.values[version]))
		entry := c.revision(c.key, version)
		c.isEntry(what, entry, version, c.values[version])
		c.require(listed[i].Size == len(entry.Value), "%s has %d bytes, not %d", what, len(entry.Value), listed[i].Size)
	}
	return listed
}

// keepsOnly requires the history to hold these versions, the current one, and no others.
func (c *career) keepsOnly(what string, groups ...[]services.Version) {
	want := append(slices.Concat(groups...), c.version)
	slices.Sort(want)
	want = slices.Compact(want)
	listed := c.keeps(what, want)
	// An hour that ends meanwhile keeps its last version, and may make play of the one after that.
	spare := 2 * int(listed[0].At.Truncate(time.Hour).Sub(c.began.Truncate(time.Hour))/time.Hour)
	c.require(len(listed) <= len(want)+spare, "the history lists %d versions; want %d", len(listed), len(want))
}

func last(n int, versions []services.Version) []services.Version { return versions[len(versions)-n:] }

func floodOfLoadsAndEdits(t *trial) {
	c := t.newCareer()
	needed := slices.Concat(c.session(5), c.session(5))
	for _, cause := range []string{"patch", "drop", "restore", "import"} {
		c.change("edit")
		needed = append(needed, c.change(cause)...)
	}
	c.change("edit")
	needed = append(needed, c.session(5)...)
	var flood []services.Version
	for range playVersions {
		flood = append(flood, c.session(0)[0], c.change("edit")[0])
	}
	c.keepsOnly("a side of play or of an operator's change, or a recent version", needed, last(recentVersions, flood))
}

func floodOfPlay(t *trial) {
	c := t.newCareer()
	patched := c.change("patch")
	var played []services.Version
	for range playVersions + 5 {
		played = append(played, c.session(1)[0])
	}
	c.keepsOnly("a side of an operator's change or of recent play", patched, last(playVersions, played))
}

func floodOfOperatorChanges(t *trial) {
	c := t.newCareer()
	played := c.session(1)
	edited := c.change("edit")
	c.change("edit")
	var patched []services.Version
	for range operatorVersions + 5 {
		patched = append(patched, c.change("patch")[0])
	}
	c.keepsOnly("a side of play, of an edit or of an operator's recent change",
		played, edited, last(operatorVersions, patched))
}

func floodAfterHours(t *trial) {
	t.skipIf(!t.Runtime.Simulated(), "it needs virtual time")
	c := t.newCareer()
	var hours []services.Version
	for range 3 {
		c.change("edit")
		hours = append(hours, c.version)
		t.sleep(time.Hour)
	}
	for range operatorVersions {
		c.change("edit")
		c.change("edit")
		c.session(1)
		c.session(1)
		c.change("patch")
	}
	c.keeps("the last version of an hour", hours)
}

// sharedData drops versions whose data and receipts another version still has.
func sharedData(t *trial) {
	c := t.newCareer()
	for i := range 200 {
		c.receipts = append(c.receipts, fmt.Sprint("order-", i))
	}
	played := c.session(1)
	var idle []services.Version
	for range 2 * recentVersions {
		idle = append(idle, c.session(0)[0])
	}
	c.keepsOnly("a version with the data of others", played, last(recentVersions, idle))
	c.receipts = c.receipts[1:]
	for range 2 * recentVersions {
		c.change("edit")
	}
	c.keeps("the only version that is left with its data", played)

	// Values that are no records have no place to be cut at, or only that place.
	w := services.Write{Key: t.key("odd"), KeepPrevious: true}
	values := [][]byte{[]byte("1"), []byte("1"), []byte(`{"SessionLoadCount":1}`), sized(100_000), []byte("2")}
	var versions []services.Version
	for _, w.Value = range values {
		w.If = t.write(t.A, w)
		versions = append(versions, w.If)
	}
	for i, version := range versions {
		got := t.revision(w.Key, version).Value
		t.require(bytes.Equal(got, values[i]), "a kept value is %s; want %s", clip(got), clip(values[i]))
	}
}
