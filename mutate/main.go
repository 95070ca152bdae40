// Mutate tests the tests: it plants one slip at a time in the library, and fails
// unless the suite catches every one. Run it from the repository's root. An
// argument picks the slips whose names match it, as a regular expression.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// suites are the packages whose tests should catch a slip, quickest first.
var suites = []string{
	"wire", "internal/liveness", "actors", "internal/commit", "internal/delta", "internal/repair",
	"specs/commits", "specs/data", "specs", "specs/economy", "internal/shape", "admin", "importers", "sim/scenario",
}

func main() {
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(pattern string) error {
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "keepblox-mutate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	overlay, err := writeOverlay(root, dir)
	if err != nil {
		return err
	}
	for _, suite := range suites {
		out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlay,
			"-o", binary(dir, suite), "./"+suite).CombinedOutput()
		if err != nil {
			return fmt.Errorf("building %s: %w\n%s", suite, err, out)
		}
	}
	if failure := firstFailure(dir, 0); failure != "" {
		return fmt.Errorf("%s fails without any slip", failure)
	}
	tried, missed := 0, 0
	for i, s := range slips {
		if !filter.MatchString(s.name) {
			continue
		}
		tried++
		if failure := firstFailure(dir, i+1); failure != "" {
			fmt.Printf("caught  %s: %s\n", s.name, failure)
		} else {
			fmt.Printf("MISSED  %s\n", s.name)
			missed++
		}
	}
	fmt.Printf("%d of %d slips caught\n", tried-missed, tried)
	if missed > 0 || tried == 0 {
		return errors.New("not every slip was caught")
	}
	return nil
}

func binary(dir, suite string) string {
	return filepath.Join(dir, strings.ReplaceAll(suite, "/", "_")+".test")
}

// firstFailure names the first test that fails with slip n planted; 0 plants none.
func firstFailure(dir string, n int) string {
	for _, suite := range suites {
		test := exec.Command(binary(dir, suite), "-test.failfast", "-test.timeout=5m")
		test.Dir, test.Env = suite, append(os.Environ(), fmt.Sprint(slipVariable, "=", n))
		out, err := test.CombinedOutput()
		if name := regexp.MustCompile(`--- FAIL: (\w+)`).FindSubmatch(out); name != nil {
			return suite + "." + string(name[1])
		}
		if err != nil {
			return fmt.Sprintf("%s (%v)", suite, err)
		}
	}
	return ""
}
