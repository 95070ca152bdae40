package main

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testservers.Main(m)) }

const annLine = `{"key":"ann","value":{"Data":{"Coins":9007199254740993,"Items":["sword"]},` +
	`"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[]]}}` + "\n"

// shell runs the command in a folder of its own.
type shell struct {
	t              *testing.T
	stdin          string
	stdout, stderr string
}

func newShell(t *testing.T) *shell {
	t.Chdir(t.TempDir())
	t.Setenv("KEEPBLOX_BACKEND", "")
	t.Setenv("KEEPBLOX_OPERATOR", "ada")
	return &shell{t: t}
}

func (s *shell) run(code int, args ...string) *shell {
	s.t.Helper()
	var stdout, stderr strings.Builder
	got := run(s.t.Context(), args, strings.NewReader(s.stdin), &stdout, &stderr)
	s.stdin, s.stdout, s.stderr = "", stdout.String(), stderr.String()
	if got != code {
		s.t.Fatalf("%q exited with %d, want %d\n%s%s", args, got, code, s.stdout, s.stderr)
	}
	return s
}

func (s *shell) given(stdin string) *shell {
	s.stdin = stdin
	return s
}

func (s *shell) says(parts ...string) *shell {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(s.stdout+s.stderr, part) {
			s.t.Errorf("the output lacks %q:\n%s%s", part, s.stdout, s.stderr)
		}
	}
	return s
}

func (s *shell) prints(want string) {
	s.t.Helper()
	if s.stdout != want {
		s.t.Errorf("printed %q, want %q", s.stdout, want)
	}
}

func (s *shell) oldest(key string) string {
	s.t.Helper()
	var last admin.Revision
	for line := range strings.Lines(s.run(exitOK, "history", "Players", key, "--json").stdout) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			s.t.Fatal(err)
		}
	}
	return last.Version
}

func TestOnlyImportCopyAndCheckCreateADatabase(t *testing.T) {
	s := newShell(t)
	for _, args := range []string{
		"get P k", "list", "list P", "history P k", "diff P k 1", "mail P k", "servers", "locks",
		"locks P", "quarantine P", "audit", "export P", "export P k",
		"edit P k --patch []", "send P k {}", "drop P k 1 --yes", "restore P k 1 --yes",
		"erase P k --yes", "rescue P", "copy --to sqlite:other.db",
	} {
		s.run(exitFailed, strings.Fields(args)...).says("keepblox.db", "does not exist")
	}
	s.run(exitFailed, "import", "P", "missing.jsonl").says("missing.jsonl")
	s.given(annLine).run(exitOK, "import", "P", "-", "--dry-run").says("Would store: 1")
	s.run(exitOK, "__complete", "get", "")
	if files, _ := filepath.Glob("*"); len(files) > 0 {
		t.Errorf("these were created: %v", files)
	}
}

func TestTheBackEndComesFromTheFlagThenTheEnvironment(t *testing.T) {
	s := newShell(t)
	t.Setenv("KEEPBLOX_BACKEND", "sqlite:env.db")
	s.given(annLine).run(exitOK, "import", "FromEnv", "-")
	s.given(annLine).run(exitOK, "import", "--backend", "sqlite:flag.db", "FromFlag", "-")
	s.run(exitOK, "list").prints("FromEnv\n")
	s.run(exitOK, "list", "--backend", "sqlite:flag.db", "--json").prints(`{"store":"FromFlag"}` + "\n")
	t.Setenv("KEEPBLOX_BACKEND", "mysql://ada:hunter2@db.example/game")
	for _, said := range []string{s.run(exitOK, "get", "--help").stdout, s.run(exitFailed, "list").stderr} {
		if strings.Contains(said, "hunter2") {
			t.Errorf("the password shows in %q", said)
		}
	}
}

func TestAMisplacedURLIsNotEchoed(t *testing.T) {
	s := newShell(t)
	for _, args := range []string{"URL", "servers URL", "list -backend=URL", "list --timeout URL"} {
		s.run(exitUsage, strings.Fields(strings.Replace(args, "URL", "mysql://ada:hunter2@db.example/game", 1))...).
			says("mysql://")
		if strings.Contains(s.stderr, "hunter2") {
			t.Errorf("the password shows in %q", s.stderr)
		}
	}
}

func TestMovingAStore(t *testing.T) {
	s := newShell(t)
	err := os.WriteFile("in.jsonl", []byte("\ufeff"+strings.ReplaceAll(annLine, "\n", "\r\n\r\n")), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	s.run(exitOK, "import", "Players", "in.jsonl", "--json").prints(`{"done":1,"unchanged":0,"skipped":0}` + "\n")
	s.given(annLine+"{oops\n").run(exitUsage, "import", "Players", "-").says("line 2:")
	other := strings.Replace(annLine, "sword", "bow", 1)
	s.given(other).run(exitRefused, "import", "Players", "-").says(`skipped "ann"`, "--overwrite")
	s.run(exitOK, "export", "Players").prints(annLine)
	s.run(exitOK, "copy", "--to", "sqlite:new.db").says("Copied and verified: 1")
	s.run(exitOK, "export", "Players", "--backend", "sqlite:new.db").prints(annLine)
	s.given(other).run(exitOK, "import", "Players", "-", "--overwrite")
	s.run(exitRefused, "copy", "--to", "sqlite:new.db", "--dry-run").says("skipped: 1")
}

func TestAnOperatorsNight(t *testing.T) {
	s := newShell(t)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	type player struct {
		Coins int64
		Items []string
	}
	backend, err := connect.Open(t.Context(), "sqlite:keepblox.db")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	server, _ := keepblox.NewServer(backend, keepblox.ServerOptions{Name: "eu1", Logger: slog.New(slog.DiscardHandler)})
	players, _ := keepblox.NewStore(server, "Players", keepblox.StoreOptions[player]{})
	ann, err := players.Load(t.Context(), "ann")
	if err == nil {
		err = ann.Purchase(t.Context(), "order-7", func(d *player) error { d.Items = nil; return nil })
	}
	if err != nil {
		t.Fatal(err)
	}

	s.run(exitOK, "servers").says("SERVER", "eu1-")
	s.run(exitOK, "locks", "Players").says("ann", "eu1-")
	s.run(exitRefused, "copy", "--to", "memory:").says("eu1-", "--live")
	s.run(exitOK, "copy", "--to", "memory:", "--live")
	s.run(exitOK, "get", "Players", "ann").says(`"Coins": 9007199254740993`, "ActiveSession")
	s.run(exitOK, "get", "Players", "ann", "--sizes").says("Coins  16")
	s.run(exitNotFound, "get", "Players", "bob")
	old := s.oldest("ann")
	s.run(exitOK, "get", "Players", "ann", "--data", "--json", "--at", old).
		prints(`{"Coins":9007199254740993,"Items":["sword"]}` + "\n")
	s.run(exitOK, "diff", "Players", "ann", old).says(`/Items`, `"sword"`)
	s.run(exitNotFound, "diff", "Players", "ann", "5")

	const grant = `[{"op":"replace","path":"/Coins","value":500}]`
	s.run(exitOK, "edit", "Players", "ann", "--patch", grant, "--dry-run").prints("~ /Coins: 9007199254740993 -> 500\n")
	s.given("\ufeff"+grant+"\r\n").run(exitOK, "edit", "Players", "ann", "--patch", "-").says("player's server")
	s.run(exitRefused, "edit", "Players", "ann", "--patch", `[{"op":"test","path":"/Coins","value":1}]`).says("refused")
	s.run(exitOK, "send", "Players", "ann", `{"Gift":1}`)
	s.run(exitRefused, "restore", "Players", "ann", old).says("--yes", "would end", "order-7")
	s.run(exitOK, "restore", "Players", "ann", old, "--dry-run", "--json").says("order-7")
	s.run(exitRefused, "drop", "Players", "ann", "2", "--yes").says("eu1-", "when the player has left")
	s.run(exitRefused, "erase", "Players", "ann").says("--yes")
	s.run(exitOK, "erase", "Players", "ann", "--dry-run").says(`"history"`, "Gift")
	if ann.Err() != nil || ann.Data().Coins != 500 {
		t.Fatalf("the session has %+v and the error %v", ann.Data(), ann.Err())
	}

	s.run(exitOK, "restore", "Players", "ann", old, "--yes").
		says("ended the session", "order-7", "Restored")
	s.run(exitOK, "audit").says("ada", "restore  Players  ann  done", "failed")
	s.run(exitOK, "erase", "Players", "ann", "--yes").says("Erased")
	s.run(exitNotFound, "export", "Players", "ann")
	s.run(exitNotFound, "history", "Players", "ann")
}

func TestStuckMailIsListedAndDropped(t *testing.T) {
	s := newShell(t)
	const from = `"from":{"store":"Players","key":"bob"}`
	s.given(strings.Replace(annLine, "[0,[]]", `[4,[[1,{"Coins":9007199254740993}],`+
		`[2,{"id":"t1",`+from+`},{"Item":"bow"}],`+
		`[3,{"receipt":"order-7"},{"Gems":5}],[4,{"id":"t2","returned":true,`+from+`},{"Item":"axe"}]]]`, 1)).
		run(exitOK, "import", "Players", "-")
	s.run(exitOK, "mail", "Players", "ann").prints(`INDEX  KIND      FROM         ID       BODY
1      message   -            -        {"Coins":9007199254740993}
2      transfer  Players/bob  t1       {"Item":"bow"}
3      purchase  -            order-7  {"Gems":5}
4      returned  Players/bob  t2       {"Item":"axe"}
`)
	s.run(exitNotFound, "mail", "Players", "anne")
	s.run(exitUsage, "drop", "Players", "ann", "first", "--yes").says("INDEX")
	for index, what := range map[string]string{
		"2": `transfer from "Players/bob"`,
		"3": `paid receipt "order-7"`,
		"4": "own transfer",
	} {
		drop := func(code int, flags ...string) *shell {
			t.Helper()
			return s.run(code, append([]string{"drop", "Players", "ann", index}, flags...)...)
		}
		drop(exitRefused, "--dry-run").says("destroys", "--force")
		drop(exitRefused, "--yes").says("destroys", "--force")
		drop(exitOK, "--force", "--dry-run").says(what, "would be gone")
		drop(exitRefused, "--force").says(what, "--yes")
		drop(exitOK, "--force", "--yes").says(what, "are gone", "Dropped message "+index)
		s.run(exitNotFound, "drop", "Players", "ann", index, "--yes").says("not waiting")
	}
	s.run(exitOK, "drop", "Players", "ann", "1", "--yes", "--json", "--operator", "sam").
		prints(`{"index":1,"kind":"message","body":{"Coins":9007199254740993}}` + "\n")
	if s.stderr != "" {
		t.Errorf("a plain message brought the warning %q", s.stderr)
	}
	s.run(exitOK, "mail", "Players", "ann").says("None.")
	s.run(exitOK, "audit", "--limit", "1").says("sam", "drop", "done", "message 1")
	s.run(exitOK, "get", "Players", "ann", "--at", s.oldest("ann")).says("bow", "Gems", "axe")
}

func TestLocksListsOnlyWhatTheRecordsConfirm(t *testing.T) {
	s := newShell(t)
	backend, err := connect.Open(t.Context(), "sqlite:keepblox.db")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	record := func(meta string) string { return `{"Data":{},"MetaData":{` + meta + `},"GlobalUpdates":[0,[]]}` }
	heldBy := func(server string) string {
		return record(`"SessionLoadCount":1,"ActiveSession":[0,"` + server + `","s"],"KeepBlox":{"owner":"s"}`)
	}
	beat := services.Beat{Server: "eu1", Seq: 1, Interval: time.Hour}
	for name, value := range map[string]string{
		"held":     heldBy("eu1"),
		"taken":    heldBy("eu2"),
		"released": record(`"SessionLoadCount":2`),
		"document": record(""),
		"foreign":  "[]",
		"erased":   "",
	} {
		key := services.Key{Store: "Players", Name: name}
		beat.Put = append(beat.Put, services.Snapshot{Key: key, Body: []byte(`{}`)})
		if value == "" {
			continue
		}
		if _, err := backend.Data.Put(t.Context(), services.Write{Key: key, Value: []byte(value)}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := backend.Beats.Beat(t.Context(), beat); err != nil {
		t.Fatal(err)
	}
	s.run(exitOK, "locks", "--json").prints(`{"store":"Players","key":"held","server":"eu1","state":"alive"}` + "\n")
}

func TestPlayersTextCannotControlTheTerminal(t *testing.T) {
	s := newShell(t)
	const key, text = "k\x1b[2J\nforged\u009b", "\\u001b]0;x\\u0007\u009b31m\x7f\u202e"
	file := `{"key":"k\u001b[2J\nforged\u009b","value":{"Data":{"` + text + `":"` + text + `"},` +
		`"MetaData":{"SessionLoadCount":1,"ActiveSession":[1,"` + text + `"]},` +
		`"GlobalUpdates":[1,[[1,{"id":"` + text + `",` +
		`"from":{"store":"P","key":"\nforged` + text + `"}},["` + text + `"]]]]}}`
	s.given(file).run(exitOK, "import", "Players", "-")
	inert := func(s *shell) {
		t.Helper()
		said := s.stdout + s.stderr
		if strings.ContainsAny(said, "\x1b\x07\u009b\x7f\u202e") || strings.Contains(said, "\nforged") ||
			!strings.Contains(said, `\`) {
			t.Errorf("printed %q", said)
		}
	}
	inert(s.run(exitOK, "list", "Players"))
	inert(s.run(exitOK, "__complete", "get", "Players", "k"))
	inert(s.run(exitOK, "locks", "Players"))
	inert(s.run(exitOK, "get", "Players", key))
	inert(s.run(exitOK, "get", "Players", key, "--sizes"))
	inert(s.run(exitOK, "edit", "Players", key, "--dry-run", "--patch", `[{"op":"remove","path":"/`+text+`"}]`))
	inert(s.run(exitRefused, "edit", "Players", key, "--patch", `[]`))
	inert(s.run(exitOK, "mail", "Players", key))
	inert(s.run(exitOK, "drop", "Players", key, "1", "--dry-run", "--force"))
	inert(s.run(exitOK, "audit"))
	inert(s.run(exitOK, "export", "Players", key))
	inert(s.run(exitOK, "export", "Players"))
	if changes := admin.Compare([]byte(file), []byte(s.stdout)); len(changes) > 0 {
		t.Errorf("escaping changed the export's meaning: %s", changes)
	}
}

func TestUsage(t *testing.T) {
	s := newShell(t)
	for _, args := range []string{
		"gett", "get P", "get P k --nope", "edit P k", "copy", "get P k --data --sizes", "list --limit -1",
	} {
		s.run(exitUsage, strings.Fields(args)...).says("Usage:")
	}
	s.run(exitOK, "--version").says("keepblox version")
	s.run(exitOK, "completion", "bash").says("bash completion")
	for _, verb := range newApp(nil, io.Discard, io.Discard).root().Commands() {
		s.run(exitOK, verb.Name(), "--help").says("Examples:", "keepblox "+verb.Name())
	}
}

func TestTheManualNamesEveryVerb(t *testing.T) {
	manual, err := os.ReadFile("../../docs/command.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, verb := range newApp(nil, io.Discard, io.Discard).root().Commands() {
		if !strings.Contains(string(manual), "| `"+verb.Name()) {
			t.Errorf("docs/command.md has no row for %s", verb.Name())
		}
	}
}

func TestSimAndCheck(t *testing.T) {
	s := newShell(t)
	s.run(exitOK, "sim", "--scenario", "crash", "--seeds", "1-2", "--json").says(`"scenario":"crash"`, `"violations":0`)
	s.run(exitFailed, "sim", "--scenario", "nope").says("nope")
	s.run(exitOK, "check", "--only", "history").says("ok ")
	s.run(exitOK, "list").prints("")
	s.run(exitFailed, "check", "--only", "nope")
}

func TestAFailedImportOrCopyCreatesNoDatabase(t *testing.T) {
	s := newShell(t)
	s.given(annLine+"{oops\n").run(exitUsage, "import", "Players", "-").says("line 2:")
	s.given(annLine+annLine).run(exitUsage, "import", "Players", "-").says("duplicate")
	s.given("\n").run(exitUsage, "import", "Players", "-").says("no records")
	s.given(annLine).run(exitUsage, "import", "Players__trades", "-")
	s.given(annLine).run(exitUsage, "import", "Players", "-", "--operator", strings.Repeat("x", 41))
	s.given(annLine).run(exitOK, "import", "Players", "-", "--backend", "sqlite:source.db")
	s.run(exitNotFound, "copy", "Playerz", "--backend", "sqlite:source.db", "--to", "sqlite:keepblox.db").
		says("Playerz")
	if files, _ := filepath.Glob("keepblox*"); len(files) > 0 {
		t.Errorf("these were created: %v", files)
	}
}

func TestNoFlagIsIgnored(t *testing.T) {
	s := newShell(t)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	s.given(annLine).run(exitOK, "import", "Guilds", "-")
	s.run(exitOK, "list", "--prefix", "P").prints("Players\n")
	for args, flag := range map[string]string{
		"export Players ann --prefix b":          "--prefix",
		"sim --backend sqlite:game.db":           "--backend",
		"sim --timeout 1s":                       "--timeout",
		"completion bash --json":                 "--json",
		"get Players ann --operator sam":         "--operator",
		"list --backend=":                        "--backend",
		"send Players ann {} --id=":              "--id",
		"list --timeout 0":                       "--timeout",
		"edit Players ann --patch [] --patch @f": "--patch",
	} {
		s.run(exitUsage, strings.Fields(args)...).says(flag, "Usage:")
	}
	edit := []string{
		"edit", "Players", "ann", "--id", "one", "--patch", `[{"op":"add","path":"/Items/-","value":"bow"}]`,
	}
	s.run(exitOK, edit...)
	s.run(exitOK, append(edit, "--dry-run")...).prints("No difference.\n")
}

func TestAMistypedNameIsNoSuccess(t *testing.T) {
	s := newShell(t)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	s.run(exitNotFound, "export", "Playerz").says("no keys").prints("")
	s.run(exitNotFound, "erase", "Players", "anne", "--yes").says("spelling")
	s.run(exitNotFound, "send", "Players", "anne", "{}").says("--create")
	s.run(exitOK, "list", "Players").prints("ann\n")
	s.run(exitOK, "send", "Players", "anne", "{}", "--create")
}

func TestSendTakesAReceipt(t *testing.T) {
	s := newShell(t)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	for range 2 {
		s.run(exitOK, "send", "Players", "ann", `{"Gems":5}`, "--receipt", "order-9")
	}
	s.run(exitOK, "mail", "Players", "ann", "--json").
		prints(`{"index":1,"kind":"purchase","receipt":"order-9","body":{"Gems":5}}` + "\n")
}
