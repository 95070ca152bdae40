package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flag that was silently ignored would mislead the operator. So the checks in this file make sure
// that each flag either takes effect or is a usage error.

// auditedVerbs are the verbs that can change stored data, and so have a use for --operator.
var auditedVerbs = []string{"edit", "send", "drop", "restore", "erase", "rescue", "import", "copy", "console"}

// onlyReads reports whether a verb, with its flags, changes nothing in the back end that --backend names.
func onlyReads(verb *cobra.Command) bool {
	dryRun, _ := verb.Flags().GetBool("dry-run") // false for a verb without that flag
	return dryRun || verb.Name() == "copy" || !slices.Contains(auditedVerbs, verb.Name())
}

// usesFlag reports whether a verb has a use for a flag.
func usesFlag(verb *cobra.Command, flag string) bool {
	if verb.Root().PersistentFlags().Lookup(flag) == nil {
		return true
	}
	switch {
	case verb.GroupID == "": // help and completion
		return false
	case verb.Name() == "sim":
		return flag == "json"
	}
	return flag != "operator" || slices.Contains(auditedVerbs, verb.Name())
}

func checkFlags(verb *cobra.Command) (err error) {
	verb.Flags().Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case !usesFlag(verb, flag.Name):
			err = fmt.Errorf("%s has no use for --%s", verb.Name(), flag.Name)
		case value == "": // an unset shell variable must not choose the default
			err = fmt.Errorf("--%s is empty", flag.Name)
		case flag.Name == "timeout" && (value == "0s" || strings.HasPrefix(value, "-")):
			err = errors.New("--timeout must be positive")
		}
	})
	return err
}

// singleValue is a flag that refuses a second, different value, which would silently replace the
// first.
type singleValue struct {
	pflag.Value
	given *string
}

func (s *singleValue) Set(value string) error {
	if s.given != nil && *s.given != value {
		return errors.New("it is given twice")
	}
	s.given = &value
	return s.Value.Set(value)
}

func refuseRepeats(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Value = &singleValue{Value: flag.Value} })
}
