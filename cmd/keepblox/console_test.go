package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// startConsole runs the verb until the test ends, and returns the link that it prints.
func startConsole(t *testing.T, flags ...string) string {
	printed, stdout := io.Pipe()
	ctx, interrupt := context.WithCancel(t.Context())
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close()
		args := []string{"console", "--backend", "memory:", "--listen", "127.0.0.1:0", "--json"}
		exited <- run(ctx, append(args, flags...), nil, stdout, t.Output())
	}()
	t.Cleanup(func() {
		interrupt()
		if <-exited != exitOK {
			t.Error("an interrupt did not stop the console cleanly")
		}
	})
	var link consoleLink
	line, _ := bufio.NewReader(printed).ReadBytes('\n')
	if err := json.Unmarshal(line, &link); err != nil {
		t.Fatalf("it printed %q: %v", line, err)
	}
	return link.URL
}

func expectSettings(t *testing.T, address, token string, status int, part string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, address+"api/settings", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), part) {
		t.Errorf("got %d %s, want %d with %s", response.StatusCode, body, status, part)
	}
}

func TestConsolePrintsALinkWithANewToken(t *testing.T) {
	t.Setenv("KEEPBLOX_CONSOLE_TOKEN", "")
	address, token, _ := strings.Cut(startConsole(t, "--read-only"), "#token=")
	expectSettings(t, address, "", http.StatusUnauthorized, "token")
	expectSettings(t, address, token, http.StatusOK, `{"label":"memory:","readOnly":true}`)
}

func TestConsoleNeverPrintsAGivenToken(t *testing.T) {
	const token = "a-token-from-the-environment"
	t.Setenv("KEEPBLOX_CONSOLE_TOKEN", token)
	address := startConsole(t)
	if strings.Contains(address, token) {
		t.Fatalf("it printed %s", address)
	}
	expectSettings(t, address, token, http.StatusOK, "")
}

func TestConsoleRefusesToListenBeyondLoopback(t *testing.T) {
	t.Setenv("KEEPBLOX_CONSOLE_TOKEN", "")
	newShell(t).run(exitUsage, "console", "--backend", "memory:", "--listen", "0.0.0.0:no-such-port").
		says("loopback", "SSH tunnel")
}

func TestConsoleLabelShowsNoPassword(t *testing.T) {
	for backend, want := range map[string]string{
		"sqlite:game.db":          "sqlite:game.db",
		"sqlite:/var/lib/game.db": "sqlite:/var/lib/game.db",
		"postgres://game:hunter2@db.test/game?password=hunter2": "postgres://db.test/game",
		"postgres://game:hun ter2@db.test/game":                 "the back end",
	} {
		if got := backendLabel(backend); got != want {
			t.Errorf("%s is shown as %s", backend, got)
		}
	}
}
