package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
)

// ErrInjected is the error of a call that a fault made fail.
var ErrInjected = errors.New("injected fault: service unavailable")

// defaultDelay is longer than the library's default wait for a call.
const defaultDelay = 30 * time.Second

// Effect is what a fault does to a call. A delivery has no answer, so the
// effects that end in After, and LoseAnswer, let it arrive.
type Effect uint8

const (
	// Fail returns an error; the call does not land.
	Fail Effect = iota
	// LoseAnswer lands the call and returns an error.
	LoseAnswer
	// LandLate returns an error, and lands the call Delay later even if its
	// server has crashed by then.
	LandLate
	// Hang neither lands nor answers. The caller waits until its context ends.
	Hang
	// HangAfter lands the call and never answers.
	HangAfter
	// Hold delays the call by Delay. It then lands, even if its caller has given
	// up or crashed.
	Hold
	// HoldAfter lands the call and delays the answer by Delay.
	HoldAfter
	// Crash crashes the server before the call is sent.
	Crash
	// CrashAfter crashes the server as the call lands.
	CrashAfter
	// Drop makes a message vanish without an error. Calls to other services fail.
	Drop
	// Double delivers a message twice. It does nothing to other services.
	Double
	// Watch only counts the call and runs Then. Later rules still apply.
	Watch
	// Undo loses the standby as the call arrives, and fails over Delay later. So a
	// write lands, returns an error, can be read for Delay, and is then undone with
	// all that followed it. See [World.LoseStandby]. On a model without
	// Traits.EarlyReads the call just fails. It does nothing to a delivery.
	Undo
)

var effectNames = [...]string{
	"fail", "lose-answer", "land-late", "hang", "hang-after", "hold", "hold-after",
	"crash", "crash-after", "drop", "double", "watch", "undo",
}

func (e Effect) String() string { return effectNames[e] }

// Fault picks calls as they are sent, and says what happens to them. A zero
// field matches every call.
//
// Opening a store records it in the library's catalog, in the background. So that this does not use up
// a fault that is meant for a player's call, only two kinds of fault hit the catalog: one whose Key
// names an entry, such as "keepblox__stores/Players", and one of the whole data store without a limit.
type Fault struct {
	Op     Op
	Server string // the caller's name, or a delivery's receiver
	Key    string // a key's name, "store/name", or a topic
	Cause  string // a Put's cause: "claim", "save", "release" and so on

	Skip   int     // how many matching calls to let through first
	Times  int     // how many calls to hit; zero has no limit
	Chance float64 // the share of calls to hit; zero hits all

	Effect Effect
	Delay  time.Duration // for LandLate, Hold, HoldAfter and Undo; zero is 30 s
	Err    error         // replaces ErrInjected
	Then   func()        // runs at each hit, before the effect; it must not block
}

// Rule is an injected fault.
type Rule struct {
	world          *World
	fault          Fault
	matched, fired int
}

// Inject applies a fault until it is cleared. Of several that match a call, the
// oldest wins.
func (w *World) Inject(f Fault) *Rule {
	if f.Effect > Undo || f.Op > Everything ||
		f.Skip < 0 || f.Times < 0 || f.Delay < 0 || f.Chance < 0 || f.Chance > 1 {
		panic("sim: a Fault has an unknown Op or Effect, a negative number, or a Chance above 1")
	}
	f.Op, f.Delay, f.Err = cmp.Or(f.Op, Everything), cmp.Or(f.Delay, defaultDelay), cmp.Or(f.Err, ErrInjected)
	r := &Rule{world: w, fault: f}
	w.rules = append(w.rules, r)
	w.Logf("FAULT begins: %v", r)
	return r
}

// Outage makes every server's calls to some services fail until the rule is cleared.
func (w *World) Outage(of Op) *Rule { return w.Inject(Fault{Op: of}) }

// Heal clears every rule. Calls that already hang or are held stay so, and a lost standby stays lost.
func (w *World) Heal() {
	for len(w.rules) > 0 {
		w.rules[0].Clear()
	}
}

// Settle heals the world, and runs it until every held or late call has landed and
// a lost standby has caught up or been promoted.
func (w *World) Settle() {
	w.Heal()
	w.RunUntil(math.MaxInt64, func() bool { return w.delayed == 0 && w.standbyOutage == nil })
}

// Fired counts the calls that the rule has hit.
func (r *Rule) Fired() int { return r.fired }

// Clear ends the fault.
func (r *Rule) Clear() {
	w := r.world
	i := slices.Index(w.rules, r)
	if i < 0 {
		return
	}
	// A copy, because a Then hook may clear rules while they are being matched.
	w.rules = slices.Concat(w.rules[:i], w.rules[i+1:])
	w.Logf("fault ends: %v", r)
	w.reconnect(r)
}

func (r *Rule) cleared() bool { return !slices.Contains(r.world.rules, r) }

func (r *Rule) String() string {
	f := r.fault
	text := fmt.Sprintf("%v %v", f.Effect, f.Op)
	for _, part := range [][2]string{{" on ", f.Server}, {" of ", f.Key}, {" for ", f.Cause}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	if f.Skip > 0 {
		text += fmt.Sprintf(" from call %d", f.Skip+1)
	}
	if f.Times > 0 {
		text += fmt.Sprintf(" x%d", f.Times)
	}
	if f.Chance > 0 {
		text += fmt.Sprintf(" (%.0f%%)", 100*f.Chance)
	}
	return text
}

func (f *Fault) matches(s *Server, c *call) bool {
	outage := f.Op&DataStore == DataStore && f.Skip == 0 && f.Times == 0
	if c.key.Store == names.CatalogStore && !outage && f.Key != c.key.String() {
		return false
	}
	return f.Op&c.op != 0 &&
		(f.Server == "" || f.Server == s.Name()) &&
		(f.Cause == "" || f.Cause == c.cause) &&
		(f.Key == "" || f.names(c.key) || slices.ContainsFunc(c.otherKeys, f.names))
}

func (f *Fault) names(key services.Key) bool {
	return f.Key == key.Name || key != services.Key{} && f.Key == key.String()
}

// unharmed is the fault of a call that no rule hits.
var unharmed = &Rule{fault: Fault{Effect: Watch}}

// ruleFor finds the rule that hits a call.
func (w *World) ruleFor(s *Server, c *call) *Rule {
	for _, r := range w.rules {
		f := &r.fault
		if f.Times > 0 && r.fired >= f.Times || !f.matches(s, c) {
			continue
		}
		r.matched++
		if r.matched <= f.Skip || f.Chance > 0 && w.chance.Float64() >= f.Chance {
			continue
		}
		r.fired++
		if f.Then != nil {
			f.Then()
		}
		if f.Effect != Watch {
			return r
		}
	}
	return unharmed
}
