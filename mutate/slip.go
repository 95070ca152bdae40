package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// slip is one small mistake in code that keeps a guarantee.
type slip struct {
	name string
	file string
	// at is a stretch of the file that occurs once. The part that slips is between
	// « and »: a condition, or whole statements that declare nothing.
	at string
	// condition or statements takes that part's place. With neither, it is left out.
	condition, statements string
}

const slipVariable = "KEEPBLOX_SLIP"

// switchSource is added to each package that has slips. It reads the number of the slip to turn on.
const switchSource = `
import ("os"; "strconv")
var slip, _ = strconv.Atoi(os.Getenv("` + slipVariable + `"))
`

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

// plant puts slip number n into source behind a switch, so that one build serves every slip.
func (s slip) plant(source string, n int) (string, error) {
	before, rest, _ := strings.Cut(s.at, "«")
	part, after, _ := strings.Cut(rest, "»")
	if count := strings.Count(source, before+part+after); count != 1 || part == "" {
		return "", fmt.Errorf("the slip %q no longer applies: %s has its text %d times", s.name, s.file, count)
	}
	switched := fmt.Sprintf("if slip == %d { %s } else { %s }", n, s.statements, part)
	if s.condition != "" {
		switched = fmt.Sprintf("(slip == %d && (%s) || slip != %[1]d && (%[3]s))", n, s.condition, part)
	}
	return strings.Replace(source, before+part+after, before+switched+after, 1), nil
}

// writeOverlay writes the slipped files to dir, and returns the file for go's -overlay flag.
func writeOverlay(root, dir string) (string, error) {
	files := map[string]string{}
	for i, s := range slips {
		path := filepath.Join(root, s.file)
		source, seen := files[path]
		if !seen {
			text, err := os.ReadFile(path)
			if err != nil {
				return "", err
			}
			source = string(text)
			files[filepath.Join(filepath.Dir(path), "slip.go")] = packageClause.FindString(source) + switchSource
		}
		planted, err := s.plant(source, i+1)
		if err != nil {
			return "", err
		}
		files[path] = planted
	}
	replace := map[string]string{}
	for path, source := range files {
		replace[path] = filepath.Join(dir, fmt.Sprintf("%d.go", len(replace)))
		if err := os.WriteFile(replace[path], []byte(source), 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}
