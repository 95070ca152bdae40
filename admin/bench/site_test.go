//go:build linux

package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/admin/internal/browser"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

const launcher = "KEEPBLOX_BENCH_LAUNCHER"

// A child's peak memory starts at its parent's, so a small process launches each verb.
func TestMain(m *testing.M) {
	if os.Getenv(launcher) == "" {
		os.Exit(m.Run())
	}
	verb, start := exec.Command(os.Args[1], os.Args[2:]...), time.Now()
	verb.Stderr = os.Stderr
	check(verb.Run())
	state := verb.ProcessState
	fmt.Println(
		time.Since(start).Seconds()*1000,
		(state.UserTime()+state.SystemTime()).Seconds()*1000,
		float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024,
	)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// cost is wall time and CPU time in milliseconds, and peak memory in megabytes.
type cost [3]float64

func measure(b *testing.B, name string, runs int, once func(b *testing.B, run int) cost) {
	b.Run(name, func(b *testing.B) {
		var costs []cost
		for b.Loop() {
			for range runs {
				costs = append(costs, once(b, len(costs)))
			}
		}
		b.ReportMetric(0, "ns/op")
		for i, unit := range []string{"ms", "cpu-ms", "peak-MB"} {
			slices.SortFunc(costs, func(x, y cost) int { return int(1000 * (x[i] - y[i])) })
			b.ReportMetric(costs[len(costs)/2][i], unit)
		}
	})
}

// site is a database, with the command, a console and a browser to use on it.
type site struct {
	ctx          context.Context
	program, url string
	backend      *services.Backend
	emptyURL     func(*testing.B) string

	console        int // its process
	address, token string
	tab            *browser.Tab
}

func onBackEnds(b *testing.B, fn func(b *testing.B, open func(*testing.B) *site)) {
	program := filepath.Join(b.TempDir(), "keepblox")
	if said, err := exec.Command("go", "build", "-o", program, "../../cmd/keepblox").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	on := func(name string, emptyURL func(*testing.B) string) {
		b.Run(name, func(b *testing.B) {
			fn(b, func(b *testing.B) *site {
				s := &site{ctx: b.Context(), program: program, url: emptyURL(b), emptyURL: emptyURL}
				s.backend = must(connect.Open(s.ctx, s.url))
				b.Cleanup(func() { check(s.backend.Close()) })
				s.serve(b)
				return s
			})
		})
	}
	on("sqlite", func(b *testing.B) string { return "sqlite:" + filepath.Join(b.TempDir(), "game.db") })
	on("postgres", func(b *testing.B) string { return testservers.StartPostgres(b).URL() })
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), launcher+"=1", "KEEPBLOX_BACKEND="+s.url)
	return command
}

// run takes arguments that are separated by spaces.
func (s *site) run(b *testing.B, args string) (c cost) {
	said, err := s.command(os.Args[0], append([]string{s.program}, strings.Fields(args)...)...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v: %s", args, err, said)
	}
	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	must(fmt.Sscan(lines[len(lines)-1], &c[0], &c[1], &c[2]))
	return c
}

func (s *site) verb(b *testing.B, name string, runs int, args string) {
	measure(b, name, runs, func(b *testing.B, _ int) cost { return s.run(b, args) })
}

func (s *site) serve(b *testing.B) {
	console := s.command(s.program, "console", "--listen", "127.0.0.1:0", "--json")
	out := must(console.StdoutPipe())
	check(console.Start())
	b.Cleanup(func() {
		check(console.Process.Kill())
		_ = console.Wait() // "killed"
	})
	var link struct {
		URL string `json:"url"`
	}
	check(json.Unmarshal(must(bufio.NewReader(out).ReadBytes('\n')), &link))
	s.console, s.tab = console.Process.Pid, browser.Open(b)
	s.address, s.token, _ = strings.Cut(link.URL, "#token=")
	s.tab.Visit(link.URL)
	s.tab.See(".empty", "No stores")
}

// inConsole adds what the console's process spends to the wall time that do returns.
func (s *site) inConsole(do func() float64) (c cost) {
	folder := fmt.Sprint("/proc/", s.console)
	spent := func() (ms float64) {
		for _, thread := range must(filepath.Glob(folder + "/task/*/schedstat")) {
			var ns float64
			must(fmt.Sscan(string(must(os.ReadFile(thread))), &ns))
			ms += ns / 1e6
		}
		return ms
	}
	const resetPeak = "5"
	check(os.WriteFile(folder+"/clear_refs", []byte(resetPeak), 0))
	before := spent()
	c[0] = do()
	c[1] = spent() - before
	_, peak, _ := strings.Cut(string(must(os.ReadFile(folder+"/status"))), "VmHWM:")
	must(fmt.Sscan(peak, &c[2]))
	c[2] /= 1024
	return c
}

// timed runs a statement in the page, and waits until the selector is there and laid out.
const timed = `(async (act, selector) => {
	const start = performance.now();
	await new Promise((done, fail) => {
		const watcher = new MutationObserver(() => {
			const failure = document.querySelector(".note.bad");
			if (!failure && (document.querySelector("[aria-busy=true]") || !document.querySelector(selector))) return;
			watcher.disconnect();
			failure ? fail(new Error(failure.textContent)) : done();
		});
		watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
		setTimeout(() => fail(new Error("no " + selector + " in: " + document.body.innerText)), 60_000);
		act();
	});
	document.body.getBoundingClientRect();
	return performance.now() - start;
})(() => { %s }, %q)`

func (s *site) inPage(b *testing.B, statement, selector string) (ms float64) {
	s.tab.T = b
	must(fmt.Sscan(s.tab.Eval(fmt.Sprintf(timed, statement, selector)), &ms))
	return ms
}

// open comes from another page, so that nothing of this one is loaded yet.
func (s *site) open(b *testing.B, hash, selector string) cost {
	away := "servers"
	if strings.HasPrefix(hash, away) {
		away = "audit"
	}
	s.inPage(b, fmt.Sprintf(`location.hash = "%s?" + Math.random()`, away), ".page")
	return s.inConsole(func() float64 { return s.inPage(b, fmt.Sprintf(`location.hash = %q`, hash), selector) })
}

func (s *site) page(b *testing.B, name, hash, selector string) {
	measure(b, "page-"+name, few, func(b *testing.B, _ int) cost { return s.open(b, hash, selector) })
}

// post sends what a dialog does, with more members as name and value in turn.
func (s *site) post(b *testing.B, call, key string, members ...string) cost {
	body := map[string]string{"store": store, "key": key}
	for pair := range slices.Chunk(members, 2) {
		body[pair[0]] = pair[1]
	}
	text := string(must(json.Marshal(body)))
	request := must(http.NewRequest(http.MethodPost, s.address+"api/"+call, strings.NewReader(text)))
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	return s.inConsole(func() float64 {
		start := time.Now()
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		if answer := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s", call, answer)
		}
		return time.Since(start).Seconds() * 1000
	})
}
