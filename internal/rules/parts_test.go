package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"testing"
)

// parts are the fields of the profile actor whose own fields only their own methods may set.
var parts = []string{
	"live", "writer", "snapshots", "schedule", "inbox", "handover", "followUp", "hooks", "pins", "idleness", "engine",
}

func TestOnlyAPartSetsItsFields(t *testing.T) {
	paths, _ := filepath.Glob("../../actors/*.go") // the pattern is valid
	if len(paths) == 0 {
		t.Fatal("the package actors was not found")
	}
	positions := token.NewFileSet()
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, target := range settingsOfParts(file) {
			t.Errorf("%s: set this in a method of the part", positions.Position(target.Pos()))
		}
	}
}

func TestSettingsOfPartsAreFound(t *testing.T) {
	for statement, want := range map[string]int{
		"p.writer.urgent = true":          1,
		"x, h.p.inbox.paused = 1, true":   1,
		"p.snapshots.count++":             1,
		"p.live.state.Receipts = nil":     1,
		"w.urgent = true":                 0,
		"p.trade = nil":                   0,
		"urgent := p.writer.urgent":       0,
		"w.changes = p.writer.record.Max": 0,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+statement+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(settingsOfParts(file)); got != want {
			t.Errorf("%s: found %d, want %d", statement, got, want)
		}
	}
}

// settingsOfParts returns each expression that is assigned to and lies inside a part.
func settingsOfParts(file *ast.File) (found []ast.Expr) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			found = append(found, node.Lhs...)
		case *ast.IncDecStmt:
			found = append(found, node.X)
		}
	}
	return slices.DeleteFunc(found, func(target ast.Expr) bool { return !insidePart(target) })
}

func insidePart(target ast.Expr) bool {
	field, ok := target.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	owner, ok := field.X.(*ast.SelectorExpr)
	return ok && (slices.Contains(parts, owner.Sel.Name) || insidePart(owner))
}
