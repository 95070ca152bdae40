package bazaar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox"
)

// challenge takes a stake from both players. A real game gets the other's consent first.
func (s *Server) challenge(ctx context.Context, player string, r Request, once keepblox.Option) error {
	one, other, match := s.players.Party(player), s.players.Party(r.To), s.matches.Party(r.Name)
	return keepblox.Transact(ctx, []keepblox.AnyParty{one, other, match}, func() error {
		if match.Exists() {
			return fmt.Errorf("%w: the name is taken", ErrRefused)
		}
		first, firstErr := one.Data().take(Lot{Coins: r.Price})
		second, secondErr := other.Data().take(Lot{Coins: r.Price})
		*match.Data() = Match{Players: []string{player, r.To}, Pot: first.Coins + second.Coins}
		return errors.Join(firstErr, secondErr)
	}, once)
}

// resign ends a match and pays the other player, who may have left by now.
func (s *Server) resign(ctx context.Context, player string, r Request, once keepblox.Option) error {
	winner, match := s.players.Party(r.To), s.matches.Party(r.Name)
	return keepblox.Transact(ctx, []keepblox.AnyParty{winner, match}, func() error {
		players := match.Data().Players
		if r.To == player || !slices.Contains(players, player) || !slices.Contains(players, r.To) {
			return fmt.Errorf("%w: these two are in no such match", ErrRefused)
		}
		winner.Data().Coins += match.Data().Pot
		winner.Data().Wins++
		match.Delete()
		return nil
	}, once)
}
