package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/sim"
)

// DefaultSeeds are the seeds of a [Command] that names none.
const DefaultSeeds = "1-50"

const (
	mostSeeds = 1_000_000
	rowFormat = "%-18v %10v %10v %14v %12v %14v"
)

// Command is "keepblox sim". Its fields are the flags.
type Command struct {
	Scenario string // empty for the standard ones
	Seeds    string // "A-B" or "A"; empty for DefaultSeeds
	JSON     bool
	Trace    bool
	Model    string // one of [ModelNames]; empty lets each scenario choose
}

// Run prints a line for each scenario to stdout. The trace goes there too, or to
// stderr beside JSON. If any seed had a violation, the error describes it and
// gives the command that replays it.
func (c Command) Run(ctx context.Context, stdout, stderr io.Writer) error {
	first, last, err := parseSeeds(cmp.Or(c.Seeds, DefaultSeeds))
	if err != nil {
		return err
	}
	scenarios, err := c.scenarios()
	if err != nil {
		return err
	}
	model, err := c.model()
	if err != nil {
		return err
	}
	trace := stdout
	if c.JSON {
		trace = stderr
	}
	var failures []error
	for i, s := range scenarios {
		s.Model = model
		var result Result
		if c.Trace {
			result, err = s.runTraced(ctx, first, last, trace)
		} else {
			result, err = s.Run(ctx, first, last)
		}
		if err == nil {
			err = c.print(stdout, result, i == 0 || c.Trace)
		}
		for _, failure := range result.Failures {
			failures = append(failures, failure)
		}
		if err != nil {
			break
		}
	}
	return errors.Join(append(failures, err)...)
}

func (c Command) scenarios() ([]Scenario, error) {
	if c.Scenario == "" {
		return slices.DeleteFunc(All(), func(s Scenario) bool { return !s.Standard }), nil
	}
	s, err := Named(c.Scenario)
	return []Scenario{s}, err
}

// ModelNames lists the models that a [Command] can name.
func ModelNames() (names []string) {
	for _, model := range mixedModels {
		names = append(names, model.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// model returns the zero Model if the command names none.
func (c Command) model() (sim.Model, error) {
	if c.Model == "" {
		return sim.Model{}, nil
	}
	for _, model := range mixedModels {
		if model.Name == c.Model {
			return model, nil
		}
	}
	return sim.Model{}, fmt.Errorf("there is no model %q; choose from %s", c.Model, strings.Join(ModelNames(), ", "))
}

func (s Scenario) runTraced(ctx context.Context, first, last uint64, trace io.Writer) (Result, error) {
	var total Result
	for i := uint64(0); i <= last-first && ctx.Err() == nil; i++ {
		total.merge(s.RunSeed(first+i, trace))
	}
	return total, ctx.Err()
}

func parseSeeds(text string) (first, last uint64, err error) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	first, lowErr := strconv.ParseUint(low, 10, 64)
	last, highErr := strconv.ParseUint(high, 10, 64)
	switch {
	case lowErr != nil || highErr != nil || first > last:
		return 0, 0, fmt.Errorf("--seeds %q is neither a seed nor a rising range such as 1-50", text)
	case last-first >= mostSeeds:
		return 0, 0, fmt.Errorf("--seeds %q is more than %d seeds; split it", text, mostSeeds)
	}
	return first, last, nil
}

func (c Command) print(out io.Writer, r Result, heading bool) error {
	if c.JSON {
		line, err := json.Marshal(r)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s\n", line)
		}
		return err
	}
	var text strings.Builder
	if heading {
		fmt.Fprintf(&text, rowFormat+"\n",
			"scenario", "violations", "steps lost", "slowest open", "stale owner", "failed opens")
	}
	fmt.Fprintf(&text, rowFormat, r.Scenario, r.Violations, r.StepsLost, r.SlowestOpen.String()+" s",
		r.StaleOwner.String()+" s", fmt.Sprintf("%d of %d", r.FailedOpens, r.FailedOpens+r.Opens))
	if r.Shutdown != 0 {
		fmt.Fprintf(&text, "  closed in %v s", r.Shutdown)
	}
	if r.RequestsPerPlayerHour != 0 {
		fmt.Fprintf(&text, "  %v requests and %v units a player-hour", r.RequestsPerPlayerHour, r.UnitsPerPlayerHour)
	}
	_, err := fmt.Fprintln(out, text.String())
	return err
}
