package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flag either takes effect or is a usage error.

var changing = []string{"edit", "send", "drop", "restore", "erase", "rescue", "import", "copy", "console"}

// heeds reports whether a verb has a use for a flag.
func heeds(verb *cobra.Command, flag string) bool {
	if verb.Root().PersistentFlags().Lookup(flag) == nil {
		return true
	}
	switch {
	case verb.GroupID == "": // help and completion
		return false
	case verb.Name() == "sim":
		return flag == "json"
	}
	return flag != "operator" || slices.Contains(changing, verb.Name())
}

func checkFlags(verb *cobra.Command) (err error) {
	verb.Flags().Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case !heeds(verb, flag.Name):
			err = fmt.Errorf("%s has no use for --%s", verb.Name(), flag.Name)
		case value == "": // an unset shell variable must not choose the default
			err = fmt.Errorf("--%s is empty", flag.Name)
		case flag.Name == "timeout" && (value == "0s" || strings.HasPrefix(value, "-")):
			err = errors.New("--timeout must be positive")
		}
	})
	return err
}

// single is a flag whose second value would silently replace its first.
type single struct {
	pflag.Value
	given *string
}

func (s *single) Set(value string) error {
	if s.given != nil && *s.given != value {
		return errors.New("it is given twice")
	}
	s.given = &value
	return s.Value.Set(value)
}

func refuseRepeats(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Value = &single{Value: flag.Value} })
}
