// Package bazaar is a game about owning things, on servers that answer requests:
// a shop, gifts, an auction house, a guild bank, matches with stakes and a leaderboard.
// It has no clock, goroutine or socket, so an HTTP handler and the simulator run the same code.
//
// This is the game's second release. Its tests keep the first, and replace one
// with the other while clients play and servers crash.
package bazaar

import (
	"context"
	"errors"
	"time"

	"github.com/keepblox-go/keepblox"
)

// ErrRefused is the answer of the game's rules.
var ErrRefused = errors.New("refused")

// Final reports whether err settles a request. Until then the client repeats it,
// ID and all, on any server: the try before may have taken effect.
func Final(err error) bool {
	return err == nil || errors.Is(err, ErrRefused) || errors.Is(err, keepblox.ErrInvalid) ||
		errors.Is(err, keepblox.ErrNotFound)
}

// Request is one command from a client.
type Request struct {
	ID    string // the client makes a new one for each command
	Verb  string
	To    string // the other player
	Give  Lot
	Price int64
	Name  string // of a listing or a match, which the client that makes it chooses
}

// Reply is what the client then sees.
type Reply struct {
	Player Player
	Top    []keepblox.Score
	Score  int64 // the player's own, which like Top is some seconds old
}

// Server is the game on one server. It is safe for concurrent use.
type Server struct {
	players  *keepblox.Store[Player]
	guilds   *keepblox.Shared[Guild]
	listings *keepblox.Shared[Listing]
	matches  *keepblox.Shared[Match]
}

// Open starts the game. A rolling restart takes two passes: one with mixed set,
// which stores what the first release can read, and one without once that is gone.
// A player who has made no request for idle, such as a minute, is released.
func Open(srv *keepblox.Server, mixed bool, idle time.Duration) (*Server, error) {
	o := keepblox.StoreOptions[Player]{
		Template:     Player{Coins: startCoins},
		Migrations:   migrations,
		OnMessage:    playerMail,
		IdleRelease:  idle,
		Leaderboards: []keepblox.Leaderboard[Player]{{Name: "richest", Score: wealth}},
	}
	if mixed {
		o.WriteVersion = new(0)
	}
	s := new(Server)
	var errs [4]error
	s.players, errs[0] = keepblox.NewStore(srv, "Players", o)
	s.guilds, errs[1] = keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[Guild]{})
	s.listings, errs[2] = keepblox.NewShared(srv, "Listings", keepblox.SharedOptions[Listing]{})
	s.matches, errs[3] = keepblox.NewShared(srv, "Matches", keepblox.SharedOptions[Match]{})
	return s, errors.Join(errs[:]...)
}

func wealth(d *Player, _ int64) (int64, bool) { return d.Coins, true }

// Do answers a request from a player whom the caller has authenticated.
func (s *Server) Do(ctx context.Context, player string, r Request) (reply Reply, err error) {
	p, err := s.players.Load(ctx, player, keepblox.Reuse())
	if err != nil {
		return reply, err
	}
	if r.Verb == "look" {
		reply.Top, err = s.players.Top(ctx, "richest", 10)
		if err == nil {
			reply.Score, _, err = s.players.Score(ctx, "richest", player)
		}
	} else {
		err = s.change(ctx, p, r)
	}
	reply.Player = p.Data()
	return reply, err
}
