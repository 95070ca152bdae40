//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

const store = "Players"

func user(i int) string { return fmt.Sprintf("user_%07d", i) }

func record(data, mail string) string {
	return `{"Data":` + data + `,"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[` + mail + `]]}`
}

// repeat joins parts until they take size bytes.
func repeat(size int, separator string, part func(i int) string) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(part(i))
	}
	return text.String()
}

func item(i int) string {
	return fmt.Sprintf(`{"Id":%d,"Name":"item_%d","Count":%d,"Tag":"abcdefgh"}`, 1<<53+i, i, i*7%100)
}

// shape makes the value of the field Big, in two versions: the second has
// something more at its front. The patch changes the value at the path.
type shape struct {
	name, path, more string
	text             func(size int, more string) string
	packed           bool
}

func items(size int, more string) string { return "[" + more + repeat(size, ",", item) + "]" }

const levels = 50

var shapes = []shape{
	{name: "items", path: "/Big/9/Count", more: item(-1) + ",", text: items},
	{name: "compressed", path: "/Big/9/Count", more: item(-1) + ",", text: items, packed: true},
	{name: "map", path: "/Big/k0", more: `"new":1,`, text: func(size int, more string) string {
		return "{" + more + repeat(size, ",", func(i int) string {
			return fmt.Sprintf(`"k%x":%d`, uint32(i)*2654435761, i%1000)
		}) + "}"
	}},
	{name: "numbers", path: "/Big/9", more: "5,", text: func(size int, more string) string {
		return "[" + more + repeat(size, ",", func(i int) string { return fmt.Sprint(i * 7919 % 100_003) }) + "]"
	}},
	{
		name: "deep",
		path: "/Big" + strings.Repeat("/In", levels) + "/0/Count",
		more: item(-1) + ",",
		text: func(size int, more string) string {
			each := size / (levels + 1)
			opening := strings.Repeat(`{"Side":`+items(each, "")+`,"In":`, levels)
			return opening + items(each, more) + strings.Repeat("}", levels)
		},
	},
	{name: "text", path: "/Coins", more: "新", text: func(size int, more string) string {
		words := func(i int) string { return fmt.Sprint("剣と魔法 Привет 🐉 é", i) }
		return `"` + more + repeat(size, " ", words) + `"`
	}},
}

func (s shape) patch(value int) string {
	return fmt.Sprintf(`[{"op":"replace","path":%q,"value":%d}]`, s.path, value)
}

// put stores a value, and keeps what it replaces in the history.
func (s *site) put(store, key, value string) string {
	where := services.Key{Store: store, Name: key}
	old := must(s.backend.Data.Get(s.ctx, where))
	return string(must(s.backend.Data.Put(s.ctx, services.Write{
		Key:          where,
		If:           old.Version,
		Value:        []byte(value),
		KeepPrevious: true,
	})))
}

// plantShape returns the first of the key's two versions.
func (s *site) plantShape(key string, of shape, size int) string {
	var versions []string
	for _, more := range []string{"", of.more} {
		data := []byte(`{"Coins":5,"Big":` + of.text(size, more) + `}`)
		if of.packed {
			data = pack.Compress(data, nil)
		}
		versions = append(versions, s.put(store, key, record(string(data), "")))
	}
	return versions[0]
}

var usual = record(`{"Coins":5,"Items":`+items(2000, "")+`}`, "")

func importFile(b *testing.B, profiles int) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "players.jsonl")))
	out := bufio.NewWriter(file)
	for i := range profiles {
		fmt.Fprintf(out, `{"key":%q,"value":%s}`+"\n", user(i), usual)
	}
	check(out.Flush())
	check(file.Close())
	return file.Name()
}

// age gives a store what a game gathers beside its profiles. The key "veteran"
// has the history, the mail and the oldest entry of the audit log.
func (s *site) age(scale int) {
	var letters []string
	for i := range 100*scale - 10 { // room for those that are timed
		letters = append(letters, fmt.Sprintf(`[%d,{"Gift":%s}]`, i+1, item(i)))
	}
	for i := range 30 * scale {
		data := fmt.Sprintf(`{"Coins":%d,"Items":%s}`, i, items(30_000, ""))
		s.put(store, "veteran", record(data, strings.Join(letters, ",")))
	}
	client := must(admin.New(s.backend, admin.Options{}))
	check(client.Send(s.ctx, store, "veteran", []byte(`{}`), admin.SendOptions{}))
	const writers = 100
	var writing sync.WaitGroup
	for first := range writers {
		writing.Go(func() {
			for i := first; i < 1000*scale; i += writers {
				check(client.Send(s.ctx, store, user(i), []byte(`{}`), admin.SendOptions{}))
			}
			for i := first; i < 100*scale; i += writers {
				s.put(store+names.QuarantineSuffix, user(i),
					string(wire.Quarantined([]byte(items(30_000, "")), "it is no profile", "game-0", 1)))
			}
		})
	}
	writing.Wait()
	for server := range 10 * scale {
		beat := services.Beat{Server: fmt.Sprint("game-", server), Seq: 1, Interval: time.Hour}
		for i := range 100 {
			beat.Put = append(beat.Put, services.Snapshot{
				Key:  services.Key{Store: "Guilds", Name: user(100*server + i)},
				Body: []byte(`{}`),
			})
		}
		must(s.backend.Beats.Beat(s.ctx, beat))
	}
}
