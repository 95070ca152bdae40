package bazaar

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox"
)

// list moves goods from a seller into a new listing.
func (s *Server) list(ctx context.Context, player string, r Request, once keepblox.Option) error {
	seller, listing := s.players.Party(player), s.listings.Party(r.Name)
	return keepblox.Transact(ctx, []keepblox.AnyParty{seller, listing}, func() error {
		if listing.Exists() {
			return fmt.Errorf("%w: the name is taken", ErrRefused)
		}
		goods, err := seller.Data().take(r.Give)
		*listing.Data() = Listing{Seller: player, Goods: goods, Price: r.Price}
		return err
	}, once)
}

// bid buys a listing at its price. The seller is paid whether they are here, on another server or offline.
//
// A repeat must name the same parties even after the listing is gone. So the client sends the seller that it saw.
func (s *Server) bid(ctx context.Context, player string, r Request, once keepblox.Option) error {
	buyer, seller, listing := s.players.Party(player), s.players.Party(r.To), s.listings.Party(r.Name)
	return keepblox.Transact(ctx, []keepblox.AnyParty{buyer, seller, listing}, func() error {
		offer := listing.Data()
		if !listing.Exists() || offer.Seller != seller.Key() || offer.Price != r.Price {
			return fmt.Errorf("%w: the listing is gone", ErrRefused)
		}
		price, err := buyer.Data().take(Lot{Coins: offer.Price})
		seller.Data().add(price)
		buyer.Data().add(offer.Goods)
		listing.Delete()
		return err
	}, once)
}

// cancel gives a listing's goods back to its seller.
func (s *Server) cancel(ctx context.Context, player string, r Request, once keepblox.Option) error {
	seller, listing := s.players.Party(player), s.listings.Party(r.Name)
	return keepblox.Transact(ctx, []keepblox.AnyParty{seller, listing}, func() error {
		if listing.Data().Seller != player {
			return fmt.Errorf("%w: the listing is gone, or is another player's", ErrRefused)
		}
		seller.Data().add(listing.Data().Goods)
		listing.Delete()
		return nil
	}, once)
}
