package scenario

import (
	"context"
	"fmt"
	"time"
)

// habits are the ways in which a player differs from the original's.
type habits struct {
	idle     bool   // opens the key and plays nothing
	persists bool   // loads again after a failure
	onOpen   func() // may be nil
}

// player is one visit to one server: a load, a step a second, a release.
type player struct {
	habits
	host    *host
	key     string
	present bool
	session Session // nil until it opens
	done    bool    // it no longer loads or plays

	loading    bool
	loadBegan  time.Duration
	cancelLoad context.CancelFunc
}

func (h *host) join(key string) *player { return h.joinWith(key, habits{}) }

func (h *host) joinWith(key string, habits habits) *player {
	g := h.game
	h.Logf("%s joins", key)
	ctx, cancel := context.WithCancel(context.Background())
	p := &player{habits: habits, host: h, key: key, present: true, cancelLoad: cancel}
	g.players = append(g.players, p)
	if g.played[key] == nil {
		g.played[key] = map[string]int{}
	}
	h.Go(func(stay context.Context) error {
		if p.open(ctx) && !p.idle {
			p.play()
			p.release(stay)
		}
		p.done = true
		return nil
	})
	return p
}

// leave takes effect at the player's next step.
func (p *player) leave() {
	if p.present {
		p.host.Logf("%s leaves", p.key)
		p.present = false
		p.cancelLoad()
	}
}

func (p *player) open(ctx context.Context) bool {
	h, g, joined := p.host, p.host.game, p.host.game.Now()
	for {
		p.loading, p.loadBegan = true, g.Now()
		session, lost, err := h.load(ctx, p.key)
		p.answered()
		if err == nil {
			h.Logf("%s OPENS after %.3f s; steps lost: %d", p.key, (g.Now() - joined).Seconds(), lost)
			p.opened(session, lost, g.Now()-joined)
			return true
		}
		h.Logf("%s does not open: %v", p.key, err)
		if p.present {
			g.result.FailedOpens++
		}
		if !p.present || !p.persists {
			return false
		}
		h.Sleep(time.Second)
	}
}

func (p *player) answered() {
	g := p.host.game
	p.loading = false
	if !p.host.frozen {
		g.result.SlowestAnswer = max(g.result.SlowestAnswer, Seconds(g.Now()-p.loadBegan))
	}
}

func (p *player) opened(session Session, lost int, took time.Duration) {
	g := p.host.game
	p.session = session
	g.result.Opens++
	g.result.StepsLost = max(g.result.StepsLost, lost)
	g.result.SlowestOpen = max(g.result.SlowestOpen, Seconds(took))
	for _, other := range g.players {
		if other.key == p.key && other.host != p.host && session.Active() {
			other.timeStaleness(g.Now())
		}
	}
	if p.onOpen != nil {
		p.onOpen()
	}
}

func (p *player) owns() bool { return p.session != nil && !p.host.Crashed() && p.session.Active() }

// timeStaleness measures how long a session outlives another server's open,
// rounded up.
func (p *player) timeStaleness(since time.Duration) {
	if g := p.host.game; p.owns() {
		g.result.StaleOwner = max(g.result.StaleOwner, Seconds(g.Now()-since+staleGrain))
		g.After(staleGrain, func() { p.timeStaleness(since) })
	}
}

func (p *player) play() {
	h, g := p.host, p.host.game
	g.opened[h.Name()]++
	tag := fmt.Sprintf("%s#%d", h.Name(), g.opened[h.Name()])
	for p.present && p.owns() {
		h.Sleep(time.Second)
		if !p.present || !p.owns() {
			return
		}
		// Counted first, because the server may die between the step and its answer.
		g.played[p.key][tag]++
		if p.session.Step(tag) != nil {
			g.played[p.key][tag]--
		}
		if ours, ok := p.session.(session); ok && g.packs {
			_ = ours.rummage(g.played[p.key][tag]) // it fails only once the session has ended
		}
	}
}

func (p *player) release(ctx context.Context) {
	p.done = true
	if p.owns() {
		_ = p.store(ctx, "release", p.session.Release)
	}
}

// save saves by hand, beside the play.
func (p *player) save() {
	if p.owns() {
		p.host.Go(func(ctx context.Context) error { return p.store(ctx, "save", p.session.Save) })
	}
}

// store holds the library to its word that the data, as it was before the
// call, is stored.
func (p *player) store(ctx context.Context, verb string, call func(context.Context) error) error {
	data := p.session.Data()
	err := call(ctx)
	if err != nil {
		p.host.Logf("%s: the %s fails: %v", p.key, verb, err)
		return err
	}
	p.host.Logf("%s: the %s is acknowledged", p.key, verb)
	p.host.game.acknowledge(p.key, data)
	return nil
}
