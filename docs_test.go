package keepblox_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readAll(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case filepath.Ext(path) == extension:
			text, err := os.ReadFile(path)
			files[path] = string(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// The docs quote files that are compiled, so their code cannot go stale.
func TestGoCodeInDocsIsQuotedFromCompiledFiles(t *testing.T) {
	var source strings.Builder
	for _, text := range readAll(t, ".go") {
		source.WriteString(words(text) + "\n")
	}
	blocks := 0
	for path, text := range readAll(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			if !strings.Contains(source.String(), words(block[1])) {
				t.Errorf("%s: no Go file has this block:\n%s", path, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Fatal("found no code in the docs")
	}
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	for path, text := range readAll(t, ".md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
