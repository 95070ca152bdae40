package transcripts

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestHandOver(t *testing.T) {
	tell(t, "handover", sim.Database(), func(s *stage) {
		s.say("A player moves from server A to server B while A still holds the profile.",
			"The key is free at first, so A claims it with one conditional write.")
		a, b := s.start("A"), s.start("B")
		ana := a.load("ana", 10)

		s.say("Play changes only A's memory.")
		a.earn(ana, 5)

		s.say("B finds the key held. It asks A by two routes, and sees from A's beat that A is alive.",
			"A ends the session, stores the play and frees the key in one write, and then tells B.",
			"Notices only save time. B takes the key because it reads that the key is free.")
		b.load("ana", 15)

		s.require(errors.Is(ana.Err(), keepblox.ErrHandedOver), "A's profile ended with %v", ana.Err())
		s.stored("ana", 15, b)
	})
}

func TestTakeoverAfterACrash(t *testing.T) {
	tell(t, "takeover", withoutRescuers(sim.Database()), func(s *stage) {
		s.say("Server A crashes with play that it never saved, and the player joins server B.")
		a, b := s.start("A"), s.start("B")
		ana := a.load("ana", 10)

		s.say("A's next beat carries a snapshot of the play. The record is not written.")
		a.earn(ana, 5)
		s.Run(beat)
		s.stored("ana", 10, a)

		s.say("Play since the last beat is all that a crash loses.")
		a.earn(ana, 1)
		a.Crash()

		s.say("B asks for the key and polls. No answer comes, so it files its request in the record too.",
			"Once A has missed two beats, B judges it dead. One write takes the key and stores the snapshot.",
			"A might only be frozen, so B tells it to read the key again.")
		b.load("ana", 15)
		s.Run(moment)
		s.stored("ana", 15, b)
	})
}

func TestSaveWhoseAnswerIsLost(t *testing.T) {
	tell(t, "lost_answer", sim.Postgres(), func(s *stage) {
		s.say("On PostgreSQL a read may show a write that a failover will undo.",
			"So a save whose answer is lost must find out that it has landed, and that it is durable.")
		a := s.start("A")
		ana := a.load("ana", 10)
		a.earn(ana, 5)

		s.say("The write lands, but A gets an error.")
		s.Inject(sim.Fault{Op: sim.Put, Times: 1, Effect: sim.LoseAnswer})
		s.sayAt(sim.Fault{Op: sim.Put},
			"A sends it again on the same version, so it cannot land twice.",
			"The conflict is also the fence: that version is used up for good, and no try can land late.")
		s.sayAt(sim.Fault{Op: sim.Get}, "The record has the write's stamp, so the first try has landed.")
		s.sayAt(sim.Fault{Op: sim.Delete},
			"A confirms that read. A delete of no version always conflicts, but it is answered only once the",
			"standby has all that came before it. The key then still has the same version, so that is durable.")
		s.ok(a.call("Save ana", ana.Save))

		s.stored("ana", 15, a)

		s.offstage(func() { s.ok(a.Do(ana.Release)) })
		s.say("Later the key is free, and the answer to an edit without a session is lost. The edit is sent again",
			"and conflicts. Its writer then finds its own mark in the key, and confirms that read.")
		s.Inject(sim.Fault{Op: sim.Put, Times: 1, Effect: sim.LoseAnswer})
		s.ok(a.call("Edit ana", func(ctx context.Context) error {
			return a.store.Edit(ctx, "ana", func(d *player) error {
				d.Coins++
				return nil
			})
		}))
		s.offstage(s.Failover)
		s.stored("ana", 16, nil)
	})
}

func pay(from, to *keepblox.Profile[player], coins int) func(context.Context) error {
	return func(ctx context.Context) error {
		return keepblox.Trade(ctx, from, to, func(from, to *player) error {
			from.Coins -= coins
			to.Coins += coins
			return nil
		})
	}
}

func TestTradeWhoseAnswerIsLost(t *testing.T) {
	tell(t, "lost_trade_answer", sim.Postgres(), func(s *stage) {
		s.say("Server A holds ana and bob, who have 10 coins each. On a database, a trade is one transaction.")
		a := s.start("A")
		var ana, bob *keepblox.Profile[player]
		s.offstage(func() { ana, bob = a.load("ana", 10), a.load("bob", 10) })

		s.say("Each session begins a write and leaves it to the trade, which sends them together.")
		s.ok(a.call("Trade", pay(ana, bob, 3)))
		s.stored("ana", 7, a)
		s.stored("bob", 13, a)

		s.say("The next trade lands too, but A gets an error. Both profiles stay frozen until A knows.")
		s.Inject(sim.Fault{Op: sim.Put, Times: 1, Effect: sim.LoseAnswer})
		s.sayAt(sim.Fault{Op: sim.Put}, "A sends it again on the same two versions, so it cannot land twice.")
		s.sayAt(sim.Fault{Op: sim.Get}, "The conflict could be either key's, so A reads both. ana's has moved on.")
		s.sayAt(sim.Fault{Op: sim.Put, Cause: "fence"},
			"A fence on ana's old version conflicts, so no failover can bring that version back.",
			"Her record has the stamp of her session's write, and so all of the transaction has landed.")
		s.sayAt(sim.Fault{Op: sim.Delete}, "A confirms both reads, and only then changes the live data.")
		s.ok(a.call("Trade", pay(ana, bob, 3)))

		s.offstage(s.Failover)
		s.stored("ana", 4, a)
		s.stored("bob", 16, a)
	})
}

func TestTradeCutShortByACrash(t *testing.T) {
	model := withoutRescuers(sim.SQLite())
	model.Transactions = false
	tell(t, "interrupted_trade", model, func(s *stage) {
		s.say("This back end writes one key at a time, as Roblox does, so a trade needs journals.",
			"Server A holds ana and bob, who have 10 coins each. It crashes while ana pays bob 3.")
		a, b := s.start("A"), s.start("B")
		var ana, bob *keepblox.Profile[player]
		s.offstage(func() { ana, bob = a.load("ana", 10), a.load("bob", 10) })

		s.say("A trade first creates its record. Then each side stores its result, with a journal that undoes it.")
		commit := sim.Fault{Op: sim.Put, Cause: "trade", Skip: 3, Effect: sim.Crash}
		s.sayAt(commit, `One write, of "done" to the trade's record, would commit the trade. It is never sent.`)
		s.Inject(commit)
		err := a.call("Trade", pay(ana, bob, 3))
		s.require(errors.Is(err, sim.ErrCrashed), "the trade returned %v", err)

		s.say("A's lock proves that it is dead. B finds a journal, and the trade still open.",
			"Deleting the trade's record aborts it for good. The claim then stores the data with the trade undone.")
		b.load("ana", 10)
		s.say("In the background, B makes sure that the trade's record is not left behind.")
		s.Run(moment)

		s.say("A journal whose trade has no record can only be of an aborted trade, so bob's is undone too.")
		b.load("bob", 10)
		s.stored("ana", 10, b)
		s.stored("bob", 10, b)
	})
}

func TestShutdownDuringAnOutage(t *testing.T) {
	tell(t, "shutdown_in_outage", sim.WithRedis(sim.Postgres()), func(s *stage) {
		s.say("Server A shuts down while the data store is out. Its beats are in Redis, which still works.")
		a := s.start("A")
		ana := a.load("ana", 10)
		a.earn(ana, 5)

		s.say("The data store goes out. A tries the release again and again until its deadline.",
			"Its beats go on meanwhile, and one of them carries the play.")
		outage := s.Outage(sim.DataStore)
		s.sayAt(sim.Fault{Op: sim.Leave},
			"A has given up. It says that it has left, and keeps its last beat, which holds the snapshot.")
		err := a.call("Shutdown", a.KeepBlox().Shutdown)
		s.require(errors.Is(err, keepblox.ErrUnknownOutcome), "the shutdown returned %v", err)
		s.stored("ana", 10, a)

		s.say("The data store is back. Server B starts, searches for dead servers, and finds A's last beat.",
			"With no player asking, it stores the snapshot and frees the key. Only then does it remove the beat.")
		outage.Clear()
		b := s.start("B")
		s.Run(time.Minute)
		s.stored("ana", 15, nil)

		s.say("The player comes back to a free key, and has lost nothing.")
		b.load("ana", 15)
	})
}
