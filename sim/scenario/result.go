package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Seconds is a duration that prints as seconds, to the millisecond.
type Seconds time.Duration

func (s Seconds) String() string {
	return strconv.FormatFloat(float64(time.Duration(s).Round(time.Millisecond).Milliseconds())/1000, 'f', -1, 64)
}

// MarshalJSON writes a number.
func (s Seconds) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// Result is what a scenario measured: sums of the counts, and the worst of all
// else, over its seeds. It depends on nothing but the seeds and the code.
type Result struct {
	Scenario string `json:"scenario"`
	Seeds    int    `json:"seeds"`
	// Violations counts broken invariants, panics and livelocks.
	Violations int `json:"violations"`
	// StepsLost is the most steps of one session that a player's load lacked.
	StepsLost int `json:"stepsLost"`
	// SlowestOpen is the longest time from a join to its successful load.
	SlowestOpen Seconds `json:"slowestOpen"`
	// FailedOpens counts loads that failed while their player was waiting.
	FailedOpens int `json:"failedOpens"`
	Opens       int `json:"opens"`
	// FewestOpens is the fewest that any one seed had.
	FewestOpens int `json:"fewestOpens"`
	// SlowestAnswer is the longest that any load ran, whatever came of it, on a
	// server that was never paused.
	SlowestAnswer Seconds `json:"slowestAnswer"`
	// StaleOwner is the longest that a session outlived another server's open.
	StaleOwner Seconds `json:"staleOwner"`
	// StepsLostAtEnd is StepsLost for the load of every key that ends a run.
	StepsLostAtEnd int `json:"stepsLostAtEnd"`
	// Shutdown is the longest that a server took to close.
	Shutdown Seconds `json:"shutdown,omitzero"`
	// Acknowledged counts the calls that succeeded, in the economy scenario.
	Acknowledged int `json:"acknowledged,omitzero"`
	// Data store requests and MemoryStore units, in the playerHour scenario.
	RequestsPerPlayerHour float64 `json:"requestsPerPlayerHour,omitzero"`
	UnitsPerPlayerHour    float64 `json:"unitsPerPlayerHour,omitzero"`

	// Hash sums up every step of every run.
	Hash uint64 `json:"-"`
	// Failures are the ten lowest seeds that had a violation.
	Failures []Failure `json:"-"`
}

// Failure is one seed's violations.
type Failure struct {
	Scenario string
	Seed     uint64
	Err      error
	// Model is the name of [Scenario.Model], or empty if the scenario chose the model.
	Model string
}

// Error ends with the command that replays the run.
func (f Failure) Error() string {
	flags := "--scenario " + f.Scenario
	if f.Model != "" {
		flags += " --model " + f.Model
	}
	return fmt.Sprintf("%s, %v\nreplay: keepblox sim %s --seeds %d-%d --trace",
		f.Scenario, f.Err, flags, f.Seed, f.Seed)
}

func (f Failure) Unwrap() error { return f.Err }

// keptFailures bounds Result.Failures.
const keptFailures = 10

// merge gives the same total in any order.
func (r *Result) merge(o Result) {
	if r.Seeds == 0 {
		*r = o
		return
	}
	r.Seeds += o.Seeds
	r.Hash += o.Hash
	r.Violations += o.Violations
	r.Opens += o.Opens
	r.Acknowledged += o.Acknowledged
	r.FailedOpens += o.FailedOpens
	r.FewestOpens = min(r.FewestOpens, o.FewestOpens)
	r.StepsLost = max(r.StepsLost, o.StepsLost)
	r.StepsLostAtEnd = max(r.StepsLostAtEnd, o.StepsLostAtEnd)
	r.SlowestOpen = max(r.SlowestOpen, o.SlowestOpen)
	r.SlowestAnswer = max(r.SlowestAnswer, o.SlowestAnswer)
	r.StaleOwner = max(r.StaleOwner, o.StaleOwner)
	r.Shutdown = max(r.Shutdown, o.Shutdown)
	r.RequestsPerPlayerHour = max(r.RequestsPerPlayerHour, o.RequestsPerPlayerHour)
	r.UnitsPerPlayerHour = max(r.UnitsPerPlayerHour, o.UnitsPerPlayerHour)
	r.Failures = append(r.Failures, o.Failures...)
	slices.SortFunc(r.Failures, func(a, b Failure) int { return cmp.Compare(a.Seed, b.Seed) })
	r.Failures = r.Failures[:min(len(r.Failures), keptFailures)]
}
