package rules

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// goMod is the part of the root module's go.mod that the tests look at.
type goMod struct {
	Require []struct {
		Path     string
		Indirect bool
	}
	Replace, Tool []any
}

func readGoMod(t *testing.T) goMod {
	t.Helper()
	var mod goMod
	err := json.Unmarshal([]byte(goCommand(t, "mod", "edit", "-json")), &mod)
	if err != nil {
		t.Fatal(err)
	}
	return mod
}

// A replace line stops `go install` from building the command, and a tool line adds the tool to users' module graphs.
func TestRootModuleReplacesNothingAndHasNoTools(t *testing.T) {
	mod := readGoMod(t)
	if len(mod.Replace) > 0 || len(mod.Tool) > 0 {
		t.Errorf("go.mod replaces %v and has the tools %v", mod.Replace, mod.Tool)
	}
}

// Every module that the root module requires is in its users' module graphs, even if only a test imports it.
func TestRootModuleRequiresNothingForTestsAlone(t *testing.T) {
	// Tests that lie beside the code that they test use these two, and so cannot move to another module.
	allowed := []string{"go.uber.org/goleak", "pgregory.net/rapid"}
	linked := strings.Fields(goCommand(t, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./..."))
	for _, module := range readGoMod(t).Require {
		if module.Indirect || slices.Contains(linked, module.Path) || slices.Contains(allowed, module.Path) {
			continue
		}
		t.Errorf("only tests or tools import %s: move them to a module in the Makefile's TEST_MODULES", module.Path)
	}
}

// A helper package for tests is not a test file, so the test above would not notice one that imported these.
func TestKnownToolsAreNotInTheModuleGraph(t *testing.T) {
	graph := goCommand(t, "mod", "graph")
	for _, tool := range []string{"getkin/kin-openapi", "anishathalye/porcupine", "quasilyte/go-ruleguard"} {
		if strings.Contains(graph, tool) {
			t.Errorf("%s is in users' module graphs", tool)
		}
	}
}
