package keepblox_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAProgramLinksOnlyTheBackEndThatItImports(t *testing.T) {
	const (
		sqlite   = "modernc.org/sqlite"
		postgres = "github.com/jackc/pgx"
		redis    = "github.com/redis/go-redis"
		console  = "keepblox/admin/console"
		schemas  = "jsonschema"
	)
	for _, program := range []struct {
		path         string
		links, lacks []string
	}{
		{".", nil, []string{sqlite, postgres, redis, console, schemas}},
		{
			"./examples/quickstart",
			[]string{sqlite},
			[]string{postgres, redis, console, schemas, "cobra", "keepblox/admin", "keepblox/sim", "opencloud"},
		},
		{"./cmd/keepblox", []string{sqlite, postgres, redis, console, schemas}, nil},
	} {
		linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", program.path).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range program.links {
			if !strings.Contains(string(linked), name) {
				t.Errorf("%s does not link %s", program.path, name)
			}
		}
		for _, name := range program.lacks {
			if strings.Contains(string(linked), name) {
				t.Errorf("%s links %s", program.path, name)
			}
		}
	}
}
