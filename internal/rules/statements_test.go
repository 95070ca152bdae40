package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A reader takes the first clause of an if or a switch to declare what the statement tests. An assignment or a
// call there outlasts the statement and is easy to miss, so it gets a line of its own.
func TestFirstClausesOnlyDeclare(t *testing.T) {
	positions := token.NewFileSet()
	for _, path := range goFiles(t) {
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if ast.IsGenerated(file) {
			continue
		}
		for _, clause := range hiddenEffects(file) {
			t.Errorf("%s: give the first clause a line of its own", positions.Position(clause.Pos()))
		}
	}
}

func TestHiddenEffectsAreFound(t *testing.T) {
	for statement, want := range map[string]int{
		"if x = f(); x > 0 {}":                 1,
		"if x += 2; x > 0 {}":                  1,
		"if x++; x > 0 {}":                     1,
		"if f(); x > 0 {}":                     1,
		"if c <- 1; x > 0 {}":                  1,
		"if a {} else if x = f(); b {}":        1,
		"switch x = f(); {}":                   1,
		"switch f(); x.(type) {}":              1,
		"go func() { if x = f(); x > 0 {} }()": 1,
		"if x > 0 {}":                          0,
		"if err := f(); err != nil {}":         0,
		"switch x := f(); {}":                  0,
		"switch x := y.(type) {}":              0,
		"for x = 0; x < 2; x++ {}":             0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(hiddenEffects(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

// hiddenEffects returns each first clause of an if or a switch that is not a short variable declaration.
func hiddenEffects(file *ast.File) (found []ast.Stmt) {
	for node := range ast.Preorder(file) {
		var first ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			first = node.Init
		case *ast.SwitchStmt:
			first = node.Init
		case *ast.TypeSwitchStmt:
			first = node.Init
		}
		assignment, assigns := first.(*ast.AssignStmt)
		declares := assigns && assignment.Tok == token.DEFINE
		if first != nil && !declares {
			found = append(found, first)
		}
	}
	return found
}

// goFiles lists the Go files of every module in the repository. Like the go command, it skips testdata and
// hidden folders.
func goFiles(t *testing.T) (paths []string) {
	t.Helper()
	const root = "../.."
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, ".go"):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(paths, filepath.Join(root, "specs/torture/doc.go")) {
		t.Fatal("the search did not reach the other modules")
	}
	return paths
}
