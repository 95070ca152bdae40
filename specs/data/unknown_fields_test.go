package data

import (
	"context"
	"testing"

	"github.com/keepblox-go/keepblox"
)

// pet and tamer are an older release's types. The newer release has added Level to pet.
type pet struct {
	Name   string
	Hunger int
}

type tamer struct {
	Pet, Spare *pet
	Stable     []*pet
	Kennel     []pet
}

type newerPet struct {
	Name          string
	Hunger, Level int
}

type newerTamer struct{ Pet, Spare *newerPet }

const (
	dragonAndRat = `{"Pet":{"Name":"dragon","Hunger":0,"Level":99},"Spare":{"Name":"rat","Hunger":0,"Level":1}}`
	onlyADragon  = `{"Pet":{"Name":"dragon","Hunger":0,"Level":99}}`
	onlyARat     = `{"Pet":{"Name":"rat","Hunger":0,"Level":1}}`
)

var (
	dragon = &newerPet{Name: "dragon", Level: 99}
	rat    = &newerPet{Name: "rat", Level: 1}
)

func (t *tamer) swapPets() { t.Pet, t.Spare = t.Spare, t.Pet }

// newerReleaseFinds loads a key whose session has ended.
func (w *world) newerReleaseFinds(key string, want newerTamer) {
	w.t.Helper()
	w.same(start(w, &options[newerTamer]{}).load(key).data(), want)
}

func TestUnknownFieldsFollowTheirPointerThroughATrade(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[tamer]) {
		w.plant(ana, onlyADragon)
		w.plant(bob, onlyARat)
		s := start(w, &options[tamer]{})
		first, second := s.load(ana), s.load(bob)
		w.ok(trade(first, second, func(a, b *tamer) error {
			a.Pet, b.Pet = b.Pet, a.Pet
			return nil
		}))
		second.mutate((*tamer).swapPets) // they must go on following it in its new home
		s.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: rat})
		w.newerReleaseFinds(bob, newerTamer{Spare: dragon})
	})
}

func TestUnknownFieldsFollowTheirPointerWithinAProfile(t *testing.T) {
	everyCall(t, allCalls, &options[tamer]{}, dragonAndRat, func(w *world, c *caller[tamer]) {
		c.apply((*tamer).swapPets)
		c.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: rat, Spare: dragon})
	})
}

func TestUnknownFieldsFollowTheirPointerThroughMutate(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, dragonAndRat)
		p := start(w, &options[tamer]{}).load(ana)
		p.mutate((*tamer).swapPets)
		p.s.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: rat, Spare: dragon})
	})
}

func TestUnknownFieldsStillFollowTheirPointerAfterARollback(t *testing.T) {
	everyCall(t, sessionCalls, &options[tamer]{}, dragonAndRat, func(w *world, c *caller[tamer]) {
		w.refused(c.try(failing(func(d *tamer) { *d = tamer{Pet: d.Spare} })), errGame)
		c.p.mutate((*tamer).swapPets)
		c.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: rat, Spare: dragon})
	})
}

func TestUnknownFieldsStillFollowTheirPointerAfterAPatch(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, dragonAndRat)
		p := start(w, &options[tamer]{}).load(ana)
		w.ok(w.patch(`[{"op":"replace","path":"/Pet/Hunger","value":4}]`))
		p.mutate((*tamer).swapPets)
		p.s.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: rat, Spare: &newerPet{Name: "dragon", Hunger: 4, Level: 99}})
	})
}

func TestStructThatReplacesAnotherDoesNotInheritItsUnknownFields(t *testing.T) {
	adoptACat := func(d *tamer) { d.Pet = &pet{Name: "cat"} }
	want := newerTamer{Pet: &newerPet{Name: "cat"}, Spare: rat}
	everyCall(t, allCalls, &options[tamer]{}, dragonAndRat, func(w *world, c *caller[tamer]) {
		c.apply(adoptACat)
		c.end()
		w.newerReleaseFinds(ana, want)
	})
	t.Run("Mutate", func(t *testing.T) {
		bothEndings(t, func(w *world) {
			w.plant(ana, dragonAndRat)
			p := start(w, &options[tamer]{}).load(ana)
			p.mutate(adoptACat)
			p.s.end()
			w.newerReleaseFinds(ana, want)
		})
	})
}

func TestCallThatChangesAStructsNumbersKeepsItsUnknownFields(t *testing.T) {
	everyCall(t, allCalls, &options[tamer]{}, dragonAndRat, func(w *world, c *caller[tamer]) {
		c.apply(func(d *tamer) { d.Pet.Hunger = 4 })
		c.end()
		w.newerReleaseFinds(ana, newerTamer{Pet: &newerPet{Name: "dragon", Hunger: 4, Level: 99}, Spare: rat})
	})
}

func TestCallThatWouldPartAStructFromItsUnknownFieldsIsRefused(t *testing.T) {
	for name, move := range map[string]func(d *tamer){
		"swapped by value": func(d *tamer) { *d.Pet, *d.Spare = *d.Spare, *d.Pet },
		"into a list of pointers": func(d *tamer) {
			d.Stable = append(d.Stable, d.Pet)
			d.Pet = nil
		},
		"into a list of values": func(d *tamer) {
			d.Kennel = append(d.Kennel, *d.Pet)
			d.Pet = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			everyCall(t, allCalls, &options[tamer]{}, dragonAndRat, func(w *world, c *caller[tamer]) {
				w.refused(c.try(succeeding(move)), keepblox.ErrSchema)
				c.end()
				w.newerReleaseFinds(ana, newerTamer{Pet: dragon, Spare: rat})
			})
		})
	}
}

func TestTradeThatWouldPartAStructFromItsUnknownFieldsIsRefused(t *testing.T) {
	for name, move := range map[string]func(a, b *tamer){
		"swapped by value": func(a, b *tamer) { *a.Pet, *b.Pet = *b.Pet, *a.Pet },
		"into the other's list": func(a, b *tamer) {
			b.Stable = append(b.Stable, a.Pet)
			a.Pet = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothTrades(t, func(w *world, trade trade[tamer]) {
				w.plant(ana, onlyADragon)
				w.plant(bob, onlyARat)
				s := start(w, &options[tamer]{})
				err := trade(s.load(ana), s.load(bob), func(a, b *tamer) error {
					move(a, b)
					return nil
				})
				w.refused(err, keepblox.ErrSchema)
				s.end()
				w.newerReleaseFinds(ana, newerTamer{Pet: dragon})
				w.newerReleaseFinds(bob, newerTamer{Pet: rat})
			})
		})
	}
}

func TestTransferThatWouldMailAStructWithoutItsUnknownFieldsIsRefused(t *testing.T) {
	type crate struct{ Pet *pet }
	for name, pack := range map[string]func(p *pet) any{
		"as the body":     func(p *pet) any { return p },
		"by value":        func(p *pet) any { return *p },
		"inside the body": func(p *pet) any { return crate{p} },
	} {
		mailThePet := func(d *tamer, out keepblox.Outbox) error {
			if d.Pet == nil {
				return errGame
			}
			out.Send(keepblox.StoreName(players), carl, pack(d.Pet))
			d.Pet = nil
			return nil
		}
		t.Run(name, func(t *testing.T) {
			calls := []call{transfer, sharedTransfer}
			everyCall(t, calls, &options[tamer]{}, onlyADragon, func(w *world, c *caller[tamer]) {
				err := c.process.Do(func(ctx context.Context) error {
					if c.shared != nil {
						return c.shared.Transfer(ctx, ana, mailThePet)
					}
					return c.p.Transfer(ctx, mailThePet)
				})
				w.refused(err, keepblox.ErrSchema)
				c.end()
				w.newerReleaseFinds(ana, newerTamer{Pet: dragon})
				equal(w, "the recipient's record", w.Stored(players, carl).Raw, "")
			})
		})
	}
}
