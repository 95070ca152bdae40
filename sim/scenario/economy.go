package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	traderStore, guildStore = "Traders", "Guilds"
	guild                   = "guild"
	// junk holds no profile, so a transfer to it comes back.
	junk      = "junk"
	traders   = 5
	itemsEach = 3
)

// goods is a trader's data, the guild's, and the body of a message.
type goods struct {
	Items, Effects []string
	Steps          int
	Ticks          int // of an engine
	Pack           Pack
	// Route, in a message, asks its recipient to send it back or on.
	Route string `json:",omitzero"`
}

const bounce, forward = "bounce", "forward"

func (g goods) addTo(d *goods) error {
	d.Items, d.Effects = append(d.Items, g.Items...), append(d.Effects, g.Effects...)
	return nil
}

func mark(name string) goods { return goods{Effects: []string{name}} }

// take removes the first item, if there is one, and packs it under a call's name.
func (g *goods) take(name string) goods {
	parcel, n := mark(name), min(1, len(g.Items))
	parcel.Items, g.Items = slices.Clone(g.Items[:n]), g.Items[n:]
	return parcel
}

func unpack(d *goods, m keepblox.Message) error {
	var parcel goods
	if err := m.Decode(&parcel); err != nil {
		return err
	}
	switch {
	case m.Returned || parcel.Route == "":
		return parcel.addTo(d)
	case parcel.Route == bounce:
		d.Items = nil // this must be undone
		return keepblox.ErrBounce
	}
	parcel.Route = ""
	m.Outbox().Send(keepblox.StoreName(traderStore), user(1), parcel)
	return nil
}

// shop is the economy's stores on one server.
type shop struct {
	*sim.Server
	traders *keepblox.Store[goods]
	guilds  *keepblox.Shared[goods]
	threads []*sim.Thread
}

// market is a run of the economy scenario.
type market struct {
	*faultRun
	ledger        *sim.Economy
	compressAbove int
	threadsEach   int // if not 0, each server has this many engine threads
	shops         map[*sim.Server]*shop
	calls         int
	repeatable    []func(*shop)
}

var deals = []func(*market, *shop){
	(*market).visit, (*market).visit, (*market).depart, (*market).trade, (*market).trade,
	(*market).transfer, (*market).withdraw, (*market).grant, (*market).donate, (*market).repeat,
	(*market).transact, (*market).transact,
}

// economy moves uniquely named items by every means, under the troubles of the
// mixed scenario, and then has the ledger count them.
func economy(g *game) { newMarket(g).run() }

func newMarket(g *game) *market {
	return &market{faultRun: newFaultRun(g), ledger: sim.NewEconomy(g.World), shops: map[*sim.Server]*shop{}}
}

func (m *market) run() {
	m.compressAbove = pick(m.faultRun, 0, 0, 200)
	m.Plant(traderStore, junk, `"not a profile"`)
	receipts := pick(m.faultRun, 0, 0, 0, 120)
	for n := 1; n <= traders; n++ {
		m.plantTrader(user(n), receipts)
	}
	m.repeatUnderFaults(func() {
		for range 3 {
			if s := m.shopOn(m.anyHost().Server); s != nil {
				pick(m.faultRun, deals...)(m, s)
			}
		}
	})
	m.count()
}

// shopOn returns nil if the server is shutting down.
func (m *market) shopOn(server *sim.Server) *shop {
	if m.shops[server] == nil {
		traders, err := keepblox.NewStore(server.KeepBlox(), traderStore, keepblox.StoreOptions[goods]{
			OnMessage: unpack, CompressAbove: m.compressAbove,
		})
		guilds, sharedErr := keepblox.NewShared(server.KeepBlox(), guildStore, keepblox.SharedOptions[goods]{
			OnMessage: unpack, CompressAbove: m.compressAbove,
		})
		if err != nil || sharedErr != nil {
			return nil
		}
		s := &shop{Server: server, traders: traders, guilds: guilds}
		for range m.threadsEach {
			s.threads = append(s.threads, server.NewThread(pick(m.faultRun, 0, m.beat/10)))
		}
		m.shops[server] = s
	}
	return m.shops[server]
}

// plantTrader plants a trader. With many past receipts, archiving starts during the run.
func (m *market) plantTrader(key string, receipts int) {
	var items, past []string
	for i := range itemsEach {
		items = append(items, fmt.Sprint(key, "-item-", i))
	}
	for i := range receipts {
		past = append(past, fmt.Sprint(i))
	}
	m.ledger.Mint(items...)
	m.Plant(traderStore, key, fmt.Sprintf(`{"Data":{"Items":%s},`+
		`"MetaData":{"SessionLoadCount":1,"KeepBlox":{"receipts":%s}},"GlobalUpdates":[0,[]]}`,
		jsonList(items), jsonList(past)))
}

func jsonList(names []string) []byte {
	text, _ := json.Marshal(names) // plain ASCII always encodes
	return text
}

func (m *market) anyKey() string { return user(1 + m.random.IntN(traders)) }

func (m *market) name(kind string) string {
	m.calls++
	return fmt.Sprint(kind, m.calls)
}

// present returns the profiles that are open on a server, in random order.
func (m *market) present(s *shop) (open []*keepblox.Profile[goods]) {
	for _, n := range m.random.Perm(traders) {
		if p, ok := s.traders.Profile(user(n + 1)); ok {
			open = append(open, p)
		}
	}
	return open
}

// try starts a call whose caller sometimes gives up early.
func (m *market) try(s *shop, name string, keys int, call func(context.Context) error) {
	task := m.anyRunner(s).Go(func(ctx context.Context) error {
		err := m.ledger.Try(name, keys, func() error { return call(ctx) })
		if err == nil {
			m.result.Acknowledged++
		}
		return err
	})
	if m.random.IntN(8) == 0 {
		m.After(m.moment(), task.Cancel)
	}
}

// tryRepeatable also keeps the call, to be made again on any server at any time.
func (m *market) tryRepeatable(s *shop, call func(*shop)) {
	m.repeatable = append(m.repeatable, call)
	call(s)
}

func (m *market) repeat(s *shop) {
	if n := len(m.repeatable); n > 0 {
		pick(m.faultRun, m.repeatable[pick(m.faultRun, 0, max(0, n-3)):]...)(s)
	}
}

// visit brings a trader to the server, wherever they are, and plays until they go.
func (m *market) visit(s *shop) {
	key := m.anyKey()
	options := pick(m.faultRun, nil, nil, nil, nil, nil,
		[]keepblox.LoadOption{keepblox.Steal()}, []keepblox.LoadOption{keepblox.Replace()})
	s.Go(func(ctx context.Context) error {
		p, err := s.traders.Load(ctx, key, options...)
		if err == nil {
			m.result.Opens++
		}
		if err == nil && m.threadsEach > 0 {
			m.attach(s, p)
		}
		for steps := 0; steps < 20 && (err == nil || p != nil && errors.Is(err, keepblox.ErrBusy)); steps++ {
			err = p.Mutate(m.step)
			s.Sleep(m.beat)
		}
		return err
	})
}

func (m *market) step(d *goods) {
	d.Steps++
	if m.packs {
		d.Pack.Rummage(d.Steps)
	}
}

func (m *market) depart(s *shop) {
	if open := m.present(s); len(open) > 0 {
		m.anyRunner(s).Go(pick(m.faultRun, open[0].Release, open[0].Save))
	}
}

func (m *market) trade(s *shop) {
	open, name := m.present(s), m.name("trade")
	if len(open) < 2 {
		m.visit(s)
		return
	}
	var keys []string
	for _, p := range open[:2+m.random.IntN(len(open)-1)] {
		keys = append(keys, p.Key())
	}
	m.tryRepeatable(s, func(s *shop) {
		var parties []*keepblox.Profile[goods]
		for _, key := range keys {
			p, _ := s.traders.Profile(key) // nil is refused
			parties = append(parties, p)
		}
		m.try(s, name, len(keys), func(ctx context.Context) error {
			return keepblox.TradeAll(ctx, parties, func(all []*goods) (err error) {
				for i, d := range all {
					m.step(d)
					err = errors.Join(err, d.take(name).addTo(all[(i+1)%len(all)]))
				}
				return err
			}, keepblox.WithID(name))
		})
	})
}

// transact passes an item round some traders and perhaps the guild, wherever they are. It may also send one away.
func (m *market) transact(s *shop) {
	name, postName := m.name("transaction"), m.name("post")
	keys := m.random.Perm(traders + 1)[:1+m.random.IntN(4)]
	post := m.sending(postName)
	sends := m.random.IntN(4) == 0
	var options []keepblox.Option
	call := func(s *shop) {
		var parties []*keepblox.Party[goods]
		var all []keepblox.AnyParty
		for _, n := range keys {
			party := s.traders.Party(user(n))
			if n == 0 {
				party = s.guilds.Party(guild)
			}
			parties, all = append(parties, party), append(all, party)
		}
		change := func() (err error) {
			for i, party := range parties {
				m.step(party.Data())
				err = errors.Join(err, party.Data().take(name).addTo(parties[(i+1)%len(parties)].Data()))
			}
			if sends {
				err = errors.Join(err, post(parties[0].Data(), parties[0].Outbox()))
			}
			return err
		}
		transact := func(ctx context.Context) error { return keepblox.Transact(ctx, all, change, options...) }
		m.try(s, name, len(keys), func(ctx context.Context) error {
			if !sends {
				return transact(ctx)
			}
			return m.ledger.Try(postName, 1, func() error { return transact(ctx) })
		})
	}
	if m.random.IntN(3) == 0 {
		call(s)
		return
	}
	options = append(options, keepblox.WithID(name))
	m.tryRepeatable(s, call)
}

// sending is a transfer of one item to a trader, the guild, or a key that sends it back.
func (m *market) sending(name string) func(*goods, keepblox.Outbox) error {
	store, key := traderStore, pick(m.faultRun, m.anyKey(), m.anyKey(), m.anyKey(), junk, guild)
	if key == guild {
		store = guildStore
	}
	route := pick(m.faultRun, "", "", "", bounce, forward)
	return func(d *goods, out keepblox.Outbox) error {
		parcel := d.take(name)
		parcel.Route = route
		out.Send(keepblox.StoreName(store), key, parcel)
		return nil
	}
}

func (m *market) transfer(s *shop) {
	open, name := m.present(s), m.name("transfer")
	if len(open) == 0 {
		return
	}
	key, change := open[0].Key(), m.sending(name)
	m.tryRepeatable(s, func(s *shop) {
		if p, ok := s.traders.Profile(key); ok {
			m.try(s, name, 1, func(ctx context.Context) error { return p.Transfer(ctx, change, keepblox.WithID(name)) })
		}
	})
}

func (m *market) withdraw(s *shop) {
	name := m.name("withdrawal")
	change := m.sending(name)
	m.try(s, name, 1, func(ctx context.Context) error { return s.guilds.Transfer(ctx, guild, change) })
}

// grant delivers one receipt, by another route each time.
func (m *market) grant(s *shop) {
	key, name := m.anyKey(), m.name("receipt")
	m.tryRepeatable(s, func(s *shop) {
		p, open := s.traders.Profile(key)
		byMail := m.random.IntN(3) == 0
		m.try(s, name, 1, func(ctx context.Context) error {
			switch {
			case byMail:
				return s.traders.Send(ctx, key, mark(name), keepblox.AsReceipt(name))
			case open:
				return p.Purchase(ctx, name, mark(name).addTo)
			}
			return s.traders.Edit(ctx, key, mark(name).addTo, keepblox.AsReceipt(name))
		})
	})
}

// donate makes a call that has no id to tell a lost answer by.
func (m *market) donate(s *shop) {
	key, name := m.anyKey(), m.name("gift")
	m.try(s, name, 1, pick(m.faultRun,
		func(ctx context.Context) error { return s.traders.Send(ctx, key, mark(name)) },
		func(ctx context.Context) error { return s.traders.Edit(ctx, key, mark(name).addTo) },
		func(ctx context.Context) error { return s.guilds.Send(ctx, guild, mark(name)) },
		func(ctx context.Context) error { return s.guilds.Update(ctx, guild, mark(name).addTo) },
	))
}

// count ends the faults and the servers, and audits what a new server finds.
func (m *market) count() {
	m.Heal()
	if pick(m.faultRun, true, false) {
		m.Run(5 * m.beat)
	}
	for _, h := range m.hosts {
		h.Crash()
	}
	m.Settle()
	auditor := m.shopOn(m.Start("Auditor", sim.ServerOptions{Players: 10 * traders}))
	// A load may have to wait out a lease, so the keys wait together and not in turn.
	var tasks []*sim.Task
	for n := 1; n <= traders; n++ {
		tasks = append(tasks, auditor.Go(func(ctx context.Context) error {
			_, err := auditor.open(ctx, user(n))
			return err
		}))
	}
	deadline := m.Now() + auditLimit
	if !m.finish(deadline, tasks...) {
		return
	}
	var holdings []sim.Holding
	task := auditor.Go(func(ctx context.Context) (err error) {
		// The first round delivers what is on its way, and the later ones what that sent back or on.
		for range 4 {
			holdings, err = auditor.stock(ctx)
			if err != nil {
				return err
			}
			auditor.Sleep(2 * m.beat)
		}
		return nil
	})
	if m.finish(deadline, task) {
		m.ledger.Audit(holdings...)
	}
}

// finish reports whether the auditor's tasks succeed by the deadline, and records a violation if not.
func (m *market) finish(deadline time.Duration, tasks ...*sim.Task) bool {
	for _, task := range tasks {
		m.After(deadline-m.Now(), task.Cancel)
	}
	for _, task := range tasks {
		if err := task.Wait(); err != nil {
			m.Violate(NeverLoads, services.Key{Store: traderStore}, "%v", err)
			return false
		}
	}
	return true
}

func (s *shop) open(ctx context.Context, key string) (*keepblox.Profile[goods], error) {
	p, err := s.traders.Load(ctx, key, keepblox.Replace())
	for errors.Is(err, keepblox.ErrTimeout) { // a lease may outlast a load
		p, err = s.traders.Load(ctx, key)
	}
	return p, err
}

func (s *shop) stock(ctx context.Context) (all []sim.Holding, err error) {
	for n := 1; n <= traders; n++ {
		p, err := s.open(ctx, user(n))
		if err != nil {
			return nil, err
		}
		d := p.Data()
		all = append(all, sim.Holding{Store: traderStore, Key: user(n), Items: d.Items, Effects: d.Effects})
	}
	err = s.guilds.Transfer(ctx, guild, func(*goods, keepblox.Outbox) error { return nil })
	if err != nil {
		return nil, err
	}
	d, err := s.guilds.Read(ctx, guild)
	return append(all, sim.Holding{Store: guildStore, Key: guild, Items: d.Items, Effects: d.Effects}), err
}
