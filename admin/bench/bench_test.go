//go:build linux

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

var profiles = flag.Int("profiles", 10_000, "how many profiles of 2 KB the smaller store has")

const few = 3

var sizes = []int{30, 300, 3000} // in KB

// BenchmarkStore has, at 1x: 10,000 profiles, 1,000 audit entries, 100 values in
// quarantine, 10 servers, and a player with 30 versions and 100 letters.
func BenchmarkStore(b *testing.B) {
	onBackEnds(b, func(b *testing.B, open func(*testing.B) *site) {
		for _, scale := range []int{1, 10} {
			b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
				s := open(b)
				s.moves(b, importFile(b, *profiles*scale))
				s.age(scale)
				s.looks(b)
				s.pages(b)
				measure(b, "erase", few, func(b *testing.B, run int) cost {
					return s.run(b, "erase Players --yes "+user(*profiles*scale-1-run))
				})
				measure(b, "erase-audited", 1, func(b *testing.B, run int) cost {
					return s.run(b, "erase Players --yes "+user(run))
				})
				measure(b, "action-erase", 1, func(b *testing.B, run int) cost {
					key := user(*profiles*scale/2 + run)
					return s.post(b, "erase", key, "confirm", key)
				})
			})
		}
	})
}

func (s *site) moves(b *testing.B, file string) {
	measure(b, "import", 1, func(b *testing.B, _ int) cost {
		return s.run(b, "import Players "+file+" --backend "+s.emptyURL(b))
	})
	s.run(b, "import Players "+file)
	s.verb(b, "import-again", 1, "import Players "+file)
	s.verb(b, "export", 1, "export Players")
	measure(b, "copy", 1, func(b *testing.B, _ int) cost { return s.run(b, "copy --to "+s.emptyURL(b)) })
	s.verb(b, "locks-store", 1, "locks Players")
	s.verb(b, "rescue", 1, "rescue Players")
}

func (s *site) looks(b *testing.B) {
	for _, verb := range [][2]string{
		{"list", "list"},
		{"list-store", "list Players"},
		{"get", "get Players veteran"},
		{"history", "history Players veteran"},
		{"export-player", "export Players veteran"},
		{"send", "send Players veteran {}"},
		{"servers", "servers"},
		{"locks", "locks"},
		{"quarantine", "quarantine Players"},
		{"audit", "audit"},
		{"audit-player", "audit Players veteran"},
	} {
		s.verb(b, verb[0], few, verb[1])
	}
}

func (s *site) pages(b *testing.B) {
	const veteran = "players?store=Players&key=veteran&tab="
	for _, page := range [][3]string{
		{"players", "players", ".keys a"},
		{"player", veteran + "data", ".tree"},
		{"history", veteran + "history", ".history .ends"},
		{"mail", veteran + "mail", ".detail td"},
		{"receipts", veteran + "receipts", ".detail .card"},
		{"player-audit", veteran + "audit", ".detail table"},
		{"servers", "servers?server=game-7", ".chips a"},
		{"audit", "audit", "td strong"},
		{"quarantine", "quarantine", "td .tree"},
	} {
		s.page(b, page[0], page[1], page[2])
	}
}

// BenchmarkProfile does all that can be done to one profile, for each shape and size.
func BenchmarkProfile(b *testing.B) {
	onBackEnds(b, func(b *testing.B, open func(*testing.B) *site) {
		s := open(b)
		for _, kilobytes := range sizes {
			key := fmt.Sprintf("online-%dKB", kilobytes)
			b.Run(key, func(b *testing.B) { s.online(b, key, kilobytes<<10) })
		}
		for _, of := range shapes {
			for _, kilobytes := range sizes {
				key := fmt.Sprintf("%s-%dKB", of.name, kilobytes)
				b.Run(key, func(b *testing.B) { s.profile(b, key, of, s.plantShape(key, of, kilobytes<<10)) })
			}
		}
	})
}

// online has a game hold the profile, with play that only its beats have.
func (s *site) online(b *testing.B, key string, size int) {
	type player struct {
		Coins int
		Big   []struct {
			ID        int64 `json:"Id"`
			Name, Tag string
			Count     int
		}
	}
	s.plantShape(key, shapes[0], size)
	server := must(keepblox.NewServer(s.backend, keepblox.ServerOptions{}))
	defer func() { check(server.Shutdown(s.ctx)) }()
	players := must(keepblox.NewStore(server, store, keepblox.StoreOptions[player]{}))
	check(must(players.Load(s.ctx, key)).Mutate(func(d *player) { d.Coins = 6 }))
	for client := must(admin.New(s.backend, admin.Options{})); !must(client.Get(s.ctx, store, key)).Unsaved; {
		time.Sleep(100 * time.Millisecond)
	}
	s.page(b, "player", "players?store=Players&key="+key, ".sizes li")
	s.page(b, "history", "players?store=Players&tab=history&key="+key, ".history .ends")
	s.verb(b, "get", few, "get Players "+key)
	s.verb(b, "edit", 1, "edit Players "+key+" --patch "+shapes[0].patch(1))
}

func (s *site) profile(b *testing.B, key string, of shape, old string) {
	who, hash := " Players "+key+" ", "players?store=Players&key="+key
	s.page(b, "player", hash, ".sizes li")
	measure(b, "page-branch", 1, func(b *testing.B, _ int) cost {
		s.open(b, hash, ".sizes li")
		return s.inConsole(func() float64 {
			return s.inPage(b, `document.querySelector(".tree :is(.toggle, .value button)").click()`, ".tree")
		})
	})
	s.page(b, "history", hash+"&tab=history", ".history .ends")
	s.verb(b, "get", few, "get"+who)
	s.verb(b, "get-sizes", 1, "get --sizes"+who)
	s.verb(b, "diff", few, "diff"+who+old)
	s.verb(b, "export-player", 1, "export"+who)
	measure(b, "edit", 1, func(b *testing.B, run int) cost { return s.run(b, "edit"+who+"--patch "+of.patch(run+1)) })
	s.verb(b, "send", 1, "send"+who+"{}")
	s.verb(b, "restore", 1, "restore --yes"+who+old)
	for _, action := range [][]string{
		{"edit-preview", "edit/preview", "patch", of.patch(77)},
		{"edit", "edit", "patch", of.patch(77)},
		{"send", "send", "body", "{}"},
		{"restore-preview", "restore/preview", "version", old},
		{"restore", "restore", "version", old},
	} {
		measure(b, "action-"+action[0], 1, func(b *testing.B, _ int) cost {
			return s.post(b, action[1], key, action[2:]...)
		})
	}
}

// BenchmarkTools times the verbs that read no stored profile.
func BenchmarkTools(b *testing.B) {
	onBackEnds(b, func(b *testing.B, open func(*testing.B) *site) {
		s := open(b)
		s.verb(b, "check", 1, "check")
		s.verb(b, "sim-1x", 1, "sim --scenario crash --seeds 1-2")
		s.verb(b, "sim-10x", 1, "sim --scenario crash --seeds 1-20")
	})
}
