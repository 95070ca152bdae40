package economy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(traderEnv); path != "" {
		tradeUntilKilled(path)
	}
	debug.SetGCPercent(400) // thousands of short-lived worlds
	goleak.VerifyTestMain(m)
}

// bag is the data of every store here. Negative coins fail its Validate.
type bag struct {
	Items    []string
	Effects  []string
	Returned []string
	Coins    int64
	Note     string
}

// gift is a message, and any other change with a name.
type gift struct {
	Name  string
	Items []string
	Coins int64
	Note  string
}

func (g gift) apply(d *bag) error {
	d.Items, d.Effects, d.Coins = append(d.Items, g.Items...), append(d.Effects, g.Name), d.Coins+g.Coins
	return nil
}

func effect(name string) func(*bag) error { return gift{Name: name}.apply }

func receive(d *bag, m keepblox.Message) error {
	var g gift
	if err := m.Decode(&g); err != nil {
		return err
	}
	if m.Returned {
		d.Returned = append(d.Returned, g.Name)
	}
	return g.apply(d)
}

var (
	errDebt = errors.New("coins are negative")
	errNo   = errors.New("the game says no")
)

func solvent(d *bag) error {
	if d.Coins < 0 {
		return errDebt
	}
	return nil
}

// swap is a trade that moves every item, so that half of it shows.
func swap(name string) func(a, b *bag) error {
	return func(a, b *bag) error {
		a.Items, b.Items = b.Items, a.Items
		return errors.Join(effect(name)(a), effect(name)(b))
	}
}

// giveAll is a transfer of every item.
func giveAll(name, store, key string) func(*bag, keepblox.Outbox) error {
	return func(d *bag, out keepblox.Outbox) error {
		out.Send(keepblox.StoreName(store), key, gift{Name: name, Items: d.Items})
		d.Items = nil
		return effect(name)(d)
	}
}

// spoilers are the ways in which a callback fails after changing the data.
var spoilers = []struct {
	spoil func(*bag) error
	want  error
}{
	{func(d *bag) error { d.Items, d.Note = nil, "torn"; return errNo }, errNo},
	{func(d *bag) error { d.Items, d.Note = nil, "torn"; panic("boom") }, keepblox.ErrPanicked},
	{func(d *bag) error { d.Items, d.Coins = nil, -1; return nil }, keepblox.ErrSchema},
	{func(d *bag) error { d.Items, d.Note = nil, oversize; return nil }, keepblox.ErrTooLarge},
}

var oversize = strings.Repeat("x", 4<<20)

type (
	options = keepblox.StoreOptions[bag]
	profile = keepblox.Profile[bag]
)

const players, stalls, guilds = "Players", "Stalls", "Guilds"

// game is a world in which every server has two stores of profiles and one of documents.
type game struct {
	*sim.World
	t      *testing.T
	ledger *sim.Economy
	// beat is the model's heartbeat, and soon is enough for any healthy chain of calls.
	beat, soon time.Duration
	tune       func(*options) // for the servers that start from now on
	answers    bool           // handlers pass gifts on, so a letter that waits for a document is still on its way
}

func gameIn(t *testing.T, w *sim.World) *game {
	g := &game{World: w, t: t, ledger: sim.NewEconomy(w), tune: func(*options) {}}
	g.beat, g.soon = 500*time.Millisecond, 100*time.Millisecond
	if g.Model().Rationed {
		g.beat, g.soon = 4*time.Second, 4*time.Second
	}
	return g
}

type node struct {
	*sim.Server
	g               *game
	players, stalls *keepblox.Store[bag]
	guilds          *keepblox.Shared[bag]
}

func (g *game) start(name string) *node {
	return g.nodeOn(g.Start(name, sim.ServerOptions{Players: 50}))
}

func (g *game) nodeOn(s *sim.Server) *node {
	n := &node{Server: s, g: g}
	o := options{OnMessage: receive, Validate: solvent}
	g.tune(&o)
	var errs [3]error
	n.players, errs[0] = keepblox.NewStore(n.KeepBlox(), players, o)
	n.stalls, errs[1] = keepblox.NewStore(n.KeepBlox(), stalls, o)
	n.guilds, errs[2] = keepblox.NewShared(n.KeepBlox(), guilds, keepblox.SharedOptions[bag]{
		Template: o.Template, OnMessage: o.OnMessage, Validate: o.Validate,
		Migrations: o.Migrations, WriteVersion: o.WriteVersion, CompressAbove: o.CompressAbove,
	})
	g.ok(errors.Join(errs[:]...))
	return n
}

// record is a free profile, as ProfileStore stores it.
func record(data string, letters ...string) string {
	for i, body := range letters {
		letters[i] = fmt.Sprintf("[%d,%s]", i+1, body)
	}
	return fmt.Sprintf(`{"Data":%s,"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[%d,[%s]]}`,
		data, len(letters), strings.Join(letters, ","))
}

// own starts a key with one item.
func (g *game) own(store, key, item string) {
	g.ledger.Mint(item)
	g.plant(store, key, record(fmt.Sprintf(`{"Items":[%q]}`, item)))
}

// plant stores a profile's record, as a document if the store holds those.
func (g *game) plant(store, key, value string) {
	if store == guilds {
		value = strings.Replace(value, `"SessionLoadCount":1`, `"SessionLoadCount":0`, 1)
	}
	g.Plant(store, key, value)
}

func (n *node) load(key string, o ...keepblox.LoadOption) *profile {
	n.g.t.Helper()
	return n.loadIn(n.players, key, o...)
}

// loadIn outlasts the lease of an owner that left no evidence.
func (n *node) loadIn(store *keepblox.Store[bag], key string, o ...keepblox.LoadOption) *profile {
	n.g.t.Helper()
	p, err := sim.Load(n.Server, store, key, o...)
	for try := 0; try < 8 && errors.Is(err, keepblox.ErrTimeout); try++ {
		p, err = sim.Load(n.Server, store, key, o...)
	}
	n.g.ok(err)
	return p
}

func (n *node) must(call func(context.Context) error) {
	n.g.t.Helper()
	n.g.ok(n.Do(call))
}

// try starts a call that the ledger follows.
func (n *node) try(name string, keys int, call func(context.Context) error) *sim.Task {
	return n.Go(func(ctx context.Context) error {
		return n.g.ledger.Try(name, keys, func() error { return call(ctx) })
	})
}

func (n *node) send(key, name string, o ...keepblox.Option) *sim.Task {
	return n.try(name, 1, func(ctx context.Context) error { return n.players.Send(ctx, key, gift{Name: name}, o...) })
}

func (n *node) edit(key, name string, o ...keepblox.Option) *sim.Task {
	return n.try(name, 1, func(ctx context.Context) error { return n.players.Edit(ctx, key, effect(name), o...) })
}

func (n *node) update(key, name string, o ...keepblox.Option) *sim.Task {
	return n.try(name, 1, func(ctx context.Context) error { return n.guilds.Update(ctx, key, effect(name), o...) })
}

func (n *node) buy(p *profile, receipt string) *sim.Task {
	return n.try(receipt, 1, func(ctx context.Context) error { return p.Purchase(ctx, receipt, effect(receipt)) })
}

func (n *node) trade(a, b *profile, name string, o ...keepblox.Option) *sim.Task {
	return n.try(name, 2, func(ctx context.Context) error { return keepblox.Trade(ctx, a, b, swap(name), o...) })
}

func (n *node) give(p *profile, name, store, key string, o ...keepblox.Option) *sim.Task {
	return n.try(name, 2, func(ctx context.Context) error { return p.Transfer(ctx, giveAll(name, store, key), o...) })
}

func (n *node) withdraw(guild, name, key string) *sim.Task {
	return n.try(name, 2, func(ctx context.Context) error {
		return n.guilds.Transfer(ctx, guild, giveAll(name, players, key))
	})
}

func (n *node) change(p *profile, change func(*bag)) {
	n.g.t.Helper()
	n.must(func(context.Context) error { return p.Mutate(change) })
}

func (n *node) data(p *profile) (d bag) {
	n.must(func(context.Context) error { d = p.Data(); return nil })
	return d
}

func (n *node) peek(key string) (d bag) {
	n.g.t.Helper()
	n.must(func(ctx context.Context) (err error) { d, err = n.players.Peek(ctx, key); return err })
	return d
}

func (n *node) read(key string) (d bag) {
	n.g.t.Helper()
	n.must(func(ctx context.Context) (err error) { d, err = n.guilds.Read(ctx, key); return err })
	return d
}

// reports counts the background problems of one kind.
func (n *node) reports(op string) (count int) {
	for _, err := range n.Errors() {
		if e, ok := errors.AsType[*keepblox.Error](err); ok && e.Op == op {
			count++
		}
	}
	return count
}

func (g *game) stored(store, key string) (d bag) {
	g.t.Helper()
	g.ok(g.Stored(store, key).Decode(&d))
	return d
}

func (g *game) keys(store string) (names []string) {
	for listing := (services.Listing{Store: store, Limit: 100}); ; {
		page, err := g.Direct().Data.List(context.Background(), listing)
		g.ok(err)
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		listing.Cursor = page.Next
		if page.Next == "" {
			return names
		}
	}
}

// until runs the world until something is so.
func (g *game) until(what string, done func() bool) {
	g.t.Helper()
	for waited := time.Duration(0); !done(); waited += g.beat {
		g.Run(g.beat)
		if waited > 15*time.Minute {
			g.t.Fatalf("it never happened that %s", what)
		}
	}
}

// reach runs the world until a rule has hit a call.
func (g *game) reach(rule *sim.Rule) {
	g.t.Helper()
	if !g.RunUntil(time.Minute, func() bool { return rule.Fired() > 0 }) {
		g.t.Fatalf("no call met %v", rule)
	}
}

// audit opens every key on a new server, and has the ledger check what they hold.
func (g *game) audit() {
	g.t.Helper()
	g.Settle()
	z := g.start("Z")
	var all []sim.Holding
	open := map[services.Key]*profile{}
	for more := true; more; g.Run(2 * g.soon) { // a delivery may create a key
		more = false
		for _, store := range []*keepblox.Store[bag]{z.players, z.stalls} {
			for _, name := range g.keys(store.Name()) {
				key := services.Key{Store: store.Name(), Name: name}
				if open[key] == nil && g.Stored(key.Store, name).Raw != foreign {
					open[key], more = z.loadIn(store, name), true
					all = append(all, sim.Holding{Store: key.Store, Key: name})
				}
			}
		}
		for _, name := range g.keys(guilds) {
			g.until("the document's mail left", func() bool {
				raw := g.Stored(guilds, name).Raw
				hasLetters := strings.Contains(raw, `"from":{`)
				return !strings.Contains(strings.ToLower(raw), `outbox"`) && (!g.answers || !hasLetters)
			})
		}
	}
	for i, h := range all {
		d := z.data(open[services.Key{Store: h.Store, Name: h.Key}])
		all[i].Items, all[i].Effects = d.Items, d.Effects
	}
	for _, name := range g.keys(guilds) {
		d := z.read(name)
		all = append(all, sim.Holding{Store: guilds, Key: name, Items: d.Items, Effects: d.Effects})
	}
	g.ledger.Audit(all...)
}

const foreign = `"not a profile"`

func (g *game) ok(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// done requires tasks to succeed.
func (g *game) done(tasks ...*sim.Task) {
	g.t.Helper()
	for _, task := range tasks {
		g.ok(task.Wait())
	}
}

// refused requires an error that promises that nothing was applied.
func (g *game) refused(err, want error) {
	g.t.Helper()
	if !errors.Is(err, want) || errors.Is(err, keepblox.ErrUnknownOutcome) {
		g.t.Fatalf("got error %.400v, want a definite %v", err, want)
	}
}

func (g *game) unknown(err error) {
	g.t.Helper()
	if !errors.Is(err, keepblox.ErrUnknownOutcome) {
		g.t.Fatalf("got error %v, want an unknown outcome", err)
	}
}

func (g *game) list(what string, got []string, want ...string) {
	g.t.Helper()
	if !slices.Equal(got, want) {
		g.t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func equal[V comparable](g *game, what string, got, want V) {
	g.t.Helper()
	if got != want {
		g.t.Fatalf("%s: got %.400v, want %.400v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// holds requires that a key's whole stored value has, or lacks, some text.
func (g *game) holds(store, key, text string, want bool) {
	g.t.Helper()
	if raw := g.Stored(store, key).Raw; strings.Contains(raw, text) != want {
		g.t.Fatalf("%s/%s holding %q is %v, want %v: %.800s", store, key, text, !want, want, raw)
	}
}
