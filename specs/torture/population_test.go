//go:build unix

package torture

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// population is the simulated players. A slot holds one player at a time, and makes one move after another. It
// does not wait for a slow answer, so that old sessions' calls overlap new loads.
type population struct {
	*fleet
	slots []atomic.Pointer[location]
	// newcomers gives a slot to a player never seen before when its player leaves.
	newcomers bool
	pause     time.Duration // the most between two moves of a slot
	calls     sync.WaitGroup
	enrolled  atomic.Int64
}

// location is where a player believes that they are. game is nil if they are offline.
type location struct {
	game *process
	session
}

// startPlay starts the play, and returns what stops it.
func (p *population) startPlay(slots int) (stopPlay func()) {
	ctx, stop := context.WithCancel(context.Background())
	p.slots = make([]atomic.Pointer[location], slots)
	for i := range p.slots {
		p.slots[i].Store(p.newcomer())
	}
	var players sync.WaitGroup
	for i := range p.slots {
		players.Go(func() { p.makeMoves(ctx, &p.slots[i], rand.New(rand.NewPCG(p.seed, uint64(i)))) })
	}
	return sync.OnceFunc(func() {
		stop()
		players.Wait()
	})
}

func (p *population) newcomer() *location {
	key := fmt.Sprint("player", p.enrolled.Add(1))
	p.ledger.enrol(key)
	return &location{session: session{Key: key}}
}

var moves = []move{
	play, play, play, play, play, play, play, play, play, play, play, play, play, play, play, play,
	save, save, save, save, buy, buy, trade, trade, transfer, transfer, join, leave, deal, deal,
}

func (p *population) makeMoves(ctx context.Context, slot *atomic.Pointer[location], random *rand.Rand) {
	for ctx.Err() == nil {
		time.Sleep(time.Duration(random.Int64N(int64(p.pause))))
		here := slot.Load()
		game, r := here.game, request{Move: moves[random.IntN(len(moves))], On: here.session}
		if game == nil {
			r.Move = join
		}
		switch r.Move {
		case join:
			game = p.hosts[random.IntN(len(p.hosts))].game.Load()
		case buy: // more receipts than a record keeps, and most of them repeats in the end
			r.Receipt = fmt.Sprintf("%s-item%d", here.Key, random.IntN(300))
		case deal:
			if p.newcomers {
				continue // the checker's state has every key
			}
			game, r.Parties = p.hosts[random.IntN(len(p.hosts))].game.Load(), p.parties(random)
		case trade, transfer:
			r.Other = p.partner(random, here, r.Move == trade)
			if r.Other.Key == "" {
				continue
			}
		}
		answered := make(chan struct{})
		p.calls.Go(func() {
			defer close(answered)
			p.react(slot, here, game, r.Move, p.ledger.call(game, r))
		})
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(400 * time.Millisecond):
			if random.IntN(2) == 0 { // the player gives up on this server
				slot.CompareAndSwap(here, &location{session: session{Key: here.Key}})
			}
		}
	}
}

func (p *population) partner(random *rand.Rand, here *location, sameGame bool) session {
	for _, i := range random.Perm(len(p.slots)) {
		if there := p.slots[i].Load(); there.Key != here.Key && (!sameGame || there.game == here.game) {
			return there.session
		}
	}
	return session{}
}

// parties returns one to four keys, online or not.
func (p *population) parties(random *rand.Rand) (keys []string) {
	if random.IntN(3) == 0 {
		keys = append(keys, guild)
	}
	for _, i := range random.Perm(len(p.slots))[:1+random.IntN(3)] {
		keys = append(keys, p.slots[i].Load().Key)
	}
	return keys
}

func (p *population) react(slot *atomic.Pointer[location], here *location, game *process, made move, answer reply) {
	switch {
	case made == deal: // it is made by key, and says nothing about the session
	case made == join && answer.Err == "":
		if now := slot.Load(); now.Key == here.Key && now.Count < answer.Session.Count {
			slot.CompareAndSwap(now, &location{game, answer.Session})
		} else if p.newcomers { // nobody is left to end this session
			p.ledger.call(game, request{Move: leave, On: answer.Session})
		}
	case made == leave && answer.Err == "" && p.newcomers:
		slot.CompareAndSwap(here, p.newcomer())
	case made == leave || answer.Gone:
		slot.CompareAndSwap(here, &location{session: session{Key: here.Key}})
	}
}
