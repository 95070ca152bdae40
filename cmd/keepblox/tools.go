package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/conformance"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

func simVerb(a *app) *cobra.Command {
	var run scenario.Command
	verb := &cobra.Command{
		Use:   "sim",
		Short: "Run the fault scenarios in the simulator",
		Long:  "Run the library through scenarios of crashes and outages in virtual time. It uses no back end.",
		Example: `  keepblox sim --json
  keepblox sim --scenario crash --seeds 7 --trace
  keepblox sim --scenario economy --model postgres`,
		Args: cobra.NoArgs,
		RunE: func(verb *cobra.Command, _ []string) error {
			run.JSON = a.json
			return run.Run(verb.Context(), a.stdout, a.stderr)
		},
	}
	verb.Flags().StringVar(&run.Scenario, "scenario", "", "run only the scenario with this `NAME`")
	verb.Flags().StringVar(&run.Model, "model", "", "run on the model of a back end with this `NAME`")
	verb.Flags().StringVar(&run.Seeds, "seeds", scenario.DefaultSeeds, "a seed, or a range `A-B`")
	verb.Flags().BoolVar(&run.Trace, "trace", false, "print the timeline")
	var names []string
	for _, s := range scenario.All() {
		names = append(names, s.Name)
	}
	scenarios := cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
	_ = verb.RegisterFlagCompletionFunc("scenario", scenarios) // it exists
	models := cobra.FixedCompletions(scenario.ModelNames(), cobra.ShellCompDirectiveNoFileComp)
	_ = verb.RegisterFlagCompletionFunc("model", models) // it exists
	return verb
}

func checkVerb(a *app) *cobra.Command {
	var only string
	verb := &cobra.Command{
		Use:   "check",
		Short: "Confirm that a back end keeps the library's contract",
		Long: `Run the conformance checks through two connections. They touch only scratch stores with random
names that start with "check", and remove what they made. On Roblox they spend the game's budget.`,
		Example: `  keepblox check --backend postgres://game@db.example/game
  keepblox check --backend sqlite:/mnt/volume/scratch.db --only history`,
		Args: cobra.NoArgs,
		RunE: func(verb *cobra.Command, _ []string) error {
			ctx := verb.Context()
			first, err := a.open(ctx, a.url())
			if err != nil {
				return err
			}
			defer first.Close()
			second := first // another "memory:" would be another service
			if !strings.HasPrefix(strings.ToLower(a.url()), "memory:") {
				second, err = a.open(ctx, a.url())
				if err != nil {
					return err
				}
				defer second.Close()
			}
			return a.check(ctx, conformance.Env{
				A:       first,
				B:       second,
				Prefix:  "check" + rand.Text()[:10],
				Runtime: services.RealRuntime(),
			}, only)
		},
	}
	verb.Flags().StringVar(&only, "only", "", "run only the checks whose names hold `TEXT`")
	return verb
}

type checked struct {
	Check  string `json:"check"`
	Result string `json:"result"`
	Why    string `json:"why,omitzero"`
}

func (a *app) check(ctx context.Context, env conformance.Env, only string) error {
	ran, failed := 0, 0
	for _, check := range conformance.Checks() {
		if !strings.Contains(strings.ToLower(check.Name), strings.ToLower(only)) {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, cmp.Or(a.timeout, 10*time.Minute))
		err := check.Run(bounded, env)
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result := checked{Check: check.Name, Result: "ok"}
		ran++
		if errors.Is(err, errors.ErrUnsupported) {
			result.Result, result.Why = "skipped", err.Error()
		} else if err != nil {
			result.Result, result.Why = "FAILED", err.Error()
			failed++
		}
		err = report(a, result, "%-8s %s", result.Result, strings.TrimSuffix(check.Name+": "+result.Why, ": "))
		if err != nil {
			return err
		}
	}
	switch {
	case ran == 0:
		return fmt.Errorf("no check's name holds %q", only)
	case failed > 0:
		return fmt.Errorf("%d of %d checks failed; do not keep players on this back end", failed, ran)
	}
	return nil
}
