// Runtests runs go test with its arguments, and also says what was skipped and
// why, which go test shows only with everything else.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
}

func main() {
	test := exec.Command("go", append([]string{"test"}, withJSON(os.Args[1:])...)...)
	test.Stderr = os.Stderr
	events, err := test.StdoutPipe()
	if err == nil {
		err = test.Start()
	}
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(summarise(json.NewDecoder(events)), test.Wait()); err != nil {
		log.Fatal(err)
	}
}

// withJSON adds -json to the arguments. The go command takes "-C folder" only as the first flag, so that stays first.
func withJSON(args []string) []string {
	at := 0
	if len(args) >= 2 && args[0] == "-C" {
		at = 2
	}
	return slices.Concat(args[:at], []string{"-json"}, args[at:])
}

func summarise(events *json.Decoder) error {
	output, counts, skips := map[[2]string][]string{}, map[string]int{}, map[string]int{}
	for {
		var e event
		if err := events.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		test := [2]string{e.Package, e.Test}
		switch lines := output[test]; {
		case e.Action == "build-output" || e.Action == "output" && e.Test == "":
			if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "? ") {
				fmt.Print(e.Output)
			}
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[test] = append(lines, e.Output)
		case e.Test != "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip"):
			counts[e.Action]++
			delete(output, test)
			if e.Action == "fail" {
				fmt.Print(strings.Join(lines, ""))
			} else if e.Action == "skip" && len(lines) > 1 {
				_, reason, _ := strings.Cut(lines[len(lines)-2], ": ") // after the file and line
				skips[path.Base(e.Package)+": "+strings.TrimSpace(reason)]++
			}
		}
	}
	for _, lines := range output { // of tests that never ended: a crash or a timeout
		fmt.Print(strings.Join(lines, ""))
	}
	for _, reason := range slices.Sorted(maps.Keys(skips)) {
		fmt.Printf("skipped %d in %s\n", skips[reason], reason)
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	return nil
}
