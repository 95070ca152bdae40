package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const rootModule = "github.com/keepblox-go/keepblox"

// goCommand runs the go command on the root module alone, and returns what it prints.
func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "GOWORK=off")
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &complaints)
	}
	return string(output)
}

// The simulator runs the root package and all of ours that it imports, and a seed replays only if the simulator
// schedules every task. So those packages have no go statement. Package services is exempt: it has the real runtime.
func TestSimulatedCodeStartsTasksThroughTheRuntime(t *testing.T) {
	const format = `{{if and .Module .Module.Main (ne .ImportPath "` + rootModule + `/services")}}` +
		`{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	paths := strings.TrimSpace(goCommand(t, "list", "-deps", "-f", format, "."))
	positions := token.NewFileSet()
	for path := range strings.SplitSeq(paths, "\n") {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if _, ok := node.(*ast.GoStmt); ok {
				t.Errorf("%s: start tasks through the runtime", positions.Position(node.Pos()))
			}
		}
	}
}
