package actors

import (
	"reflect"
	"testing"
)

var actionNames = map[action]string{
	wait: "wait", reread: "reread", save: "save", renew: "renew",
	renewLeaseOnly: "renewLeaseOnly", writeTrade: "writeTrade", release: "release",
}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		name string
		when situation
		want action
	}{
		{"an idle session waits", situation{dataAllowed: true}, wait},
		{"a hint of a change is read", situation{rereadWanted: true}, reread},

		{"a caller's save is made", situation{saveWanted: true, dataAllowed: true}, save},
		{"a caller's save ignores the limit on bytes", situation{saveWanted: true}, save},
		{"a caller's save goes before a renewal", situation{saveWanted: true, renewDue: true}, save},
		{"a save stands in for a read", situation{saveWanted: true, rereadWanted: true}, save},
		{"play that no beat carries is saved", situation{autosaveDue: true, dataAllowed: true}, save},

		{"a renewal stores the data too", situation{renewDue: true, dataAllowed: true}, renew},
		{"a renewal leaves out data that is over the limit", situation{renewDue: true}, renewLeaseOnly},
		{"a renewal stands in for a flush", situation{renewDue: true, autosaveDue: true, dataAllowed: true}, renew},
		{"over the limit, a lease goes first", situation{renewDue: true, autosaveDue: true}, renewLeaseOnly},
		{"a renewal stands in for a read", situation{renewDue: true, rereadWanted: true}, renewLeaseOnly},
		{"a change in the beats' health is stored", situation{reliabilityChanged: true, dataAllowed: true}, renew},
		{"the beats' health is stored even over the limit", situation{reliabilityChanged: true}, renewLeaseOnly},

		{"a session that has ended releases", situation{releasing: true}, release},
		{"a release stands in for a save", situation{releasing: true, saveWanted: true, renewDue: true}, release},

		{"a trade stores its journal", situation{trading: true, tradeWriteWanted: true}, writeTrade},
		{"a release follows a journal", situation{trading: true, tradeWriteWanted: true, releasing: true}, writeTrade},
		{"a save waits for a trade", situation{trading: true, saveWanted: true}, wait},
		{"a renewal waits for a trade", situation{trading: true, renewDue: true, dataAllowed: true}, wait},
		{"a release waits for a trade", situation{trading: true, releasing: true}, wait},
		{"a trade does not hold up a read", situation{trading: true, saveWanted: true, rereadWanted: true}, reread},
		{"a release that waits does not read", situation{trading: true, releasing: true, rereadWanted: true}, wait},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := plan(c.when); got != c.want {
				t.Errorf("the plan is %s, want %s", actionNames[got], actionNames[c.want])
			}
		})
	}
}

// everySituation returns all that can arise. Only a trade wants a journal.
func everySituation(t *testing.T) (all []situation) {
	var s situation
	fields := []*bool{
		&s.releasing, &s.trading, &s.tradeWriteWanted, &s.saveWanted, &s.autosaveDue,
		&s.renewDue, &s.reliabilityChanged, &s.dataAllowed, &s.rereadWanted,
	}
	if n := reflect.TypeFor[situation]().NumField(); n != len(fields) {
		t.Fatalf("a situation has %d fields, and the test varies %d", n, len(fields))
	}
	for bits := range 1 << len(fields) {
		for i, field := range fields {
			*field = bits>>i&1 == 1
		}
		if s.trading || !s.tradeWriteWanted {
			all = append(all, s)
		}
	}
	return all
}

func writes(a action) bool { return a != wait && a != reread }

func TestPlanKeepsItsInvariantsInEverySituation(t *testing.T) {
	// Each invariant says that whenever its premise holds, so does its conclusion.
	for name, invariant := range map[string]func(s situation, a action) (premise, conclusion bool){
		"a trade allows no write but its journal": func(s situation, a action) (bool, bool) {
			return s.trading && writes(a), a == writeTrade
		},
		"a journal that is wanted is written at once": func(s situation, a action) (bool, bool) {
			return s.tradeWriteWanted, a == writeTrade
		},
		"a journal is written only when it is wanted": func(s situation, a action) (bool, bool) {
			return a == writeTrade, s.tradeWriteWanted
		},
		"a releasing session only releases": func(s situation, a action) (bool, bool) {
			return s.releasing && !s.trading, a == release
		},
		"a releasing session never reads": func(s situation, a action) (bool, bool) {
			return s.releasing, a != reread
		},
		"an open session never releases": func(s situation, a action) (bool, bool) {
			return !s.releasing, a != release
		},
		"only a trade keeps a caller from a write of the data": func(s situation, a action) (bool, bool) {
			return s.saveWanted && !s.trading, a.copiesData()
		},
		"only a trade holds up a write that is due": func(s situation, a action) (bool, bool) {
			return (s.autosaveDue || s.renewDue || s.reliabilityChanged) && !s.trading, writes(a)
		},
		"a flush within the limit stores the data": func(s situation, a action) (bool, bool) {
			return s.autosaveDue && s.dataAllowed && !s.trading, a.copiesData()
		},
		"a renewal is not left to a flush, which may find nothing to write": func(s situation, a action) (bool, bool) {
			return s.renewDue && !s.saveWanted, a != save
		},
		"data over the limit is stored only if that was asked for": func(s situation, a action) (bool, bool) {
			return a.copiesData() && !s.dataAllowed, s.releasing || s.saveWanted || s.autosaveDue
		},
		"a lease is stored alone only if the data is over the limit": func(s situation, a action) (bool, bool) {
			return a == renewLeaseOnly, !s.dataAllowed
		},
		"no write is made without a reason": func(s situation, a action) (bool, bool) {
			due := s.autosaveDue || s.renewDue || s.reliabilityChanged
			return writes(a), due || s.releasing || s.tradeWriteWanted || s.saveWanted
		},
		"no read is made without a reason": func(s situation, a action) (bool, bool) {
			return a == reread, s.rereadWanted
		},
		"an open session does not ignore a hint of a change": func(s situation, a action) (bool, bool) {
			return s.rereadWanted && !s.releasing, a != wait
		},
		"a hint of a change neither causes nor displaces a write": func(s situation, a action) (bool, bool) {
			s.rereadWanted = !s.rereadWanted
			return writes(a), plan(s) == a
		},
	} {
		t.Run(name, func(t *testing.T) {
			applied := false
			for _, s := range everySituation(t) {
				premise, conclusion := invariant(s, plan(s))
				if premise && !conclusion {
					t.Fatalf("the plan for %+v is %s", s, actionNames[plan(s)])
				}
				applied = applied || premise
			}
			if !applied {
				t.Error("the premise holds in no situation")
			}
		})
	}
}
