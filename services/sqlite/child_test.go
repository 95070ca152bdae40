package sqlite_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

const (
	childDatabase = "KEEPBLOX_TEST_CHILD_DATABASE"
	childDump     = "KEEPBLOX_TEST_CHILD_DUMP"
)

// playChild is the other process. It obeys one command a line, and answers each with a line.
func playChild(path string) {
	ctx := context.Background()
	backend := must(sqlite.Open(ctx, path))
	var output sync.Mutex
	say := func(words ...any) {
		output.Lock()
		defer output.Unlock()
		fmt.Println(words...)
	}
	saveForEver := func(name string, saved func(n int)) {
		w := services.Write{Key: key(name)}
		for n := 1; ; n++ {
			w.Value = fmt.Appendf(nil, "[%d,%s]", n, text("x", 2000))
			w.If = must(backend.Data.Put(ctx, w))
			saved(n)
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); say("done") {
		var command string
		var count int
		_, _ = fmt.Sscan(lines.Text(), &command, &count)
		switch command {
		case "beat":
			must(backend.Beats.Beat(ctx, services.Beat{
				Server: "child",
				Seq:    1,
				Put:    []services.Snapshot{{Key: key("k"), Body: []byte("1")}},
			}))
		case "close":
			must(0, backend.Close())
		case "get":
			if must(backend.Data.Get(ctx, key("k"))).Version == "" {
				panic("the key is missing")
			}
		case "hammer":
			for i := range count {
				go saveForEver(fmt.Sprint("hammer", i), func(int) {})
			}
		case "report":
			for i := range count {
				go saveForEver(fmt.Sprint("k", i), func(n int) { say(i, n) })
			}
			lines.Scan() // until the parent has gone
			os.Exit(0)
		case "release": // as an owner does when it is asked for a key
			must(backend.Messaging.Subscribe(ctx, "ask", func(payload []byte) {
				go func() {
					entry := must(backend.Data.Get(ctx, key("k")))
					must(backend.Data.Put(ctx, services.Write{Key: key("k"), If: entry.Version, Value: entry.Value}))
					must(0, backend.Messaging.Publish(ctx, "released", payload))
				}()
			}))
		}
	}
	os.Exit(0)
}

type child struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func startChild(t testing.TB, path string) *child {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), childDatabase+"="+path), os.Stderr
	c := &child{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(c.kill)
	return c
}

func (c *child) do(t testing.TB, command string) {
	t.Helper()
	must(fmt.Fprintln(c.in, command))
	if !c.out.Scan() {
		t.Fatalf("the child did not answer %q", command)
	}
}

func (c *child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

// handOver returns a function that makes the calls of one hand-over from the child.
func handOver(t testing.TB, backend *services.Backend, c *child) func() {
	ctx, released := t.Context(), make(chan struct{}, 1)
	c.do(t, "release")
	t.Cleanup(must(backend.Messaging.Subscribe(ctx, "released", func([]byte) { released <- struct{}{} })))
	rewrite := func() {
		entry := must(backend.Data.Get(ctx, key("k")))
		must(backend.Data.Put(ctx, services.Write{Key: key("k"), If: entry.Version, Value: text("x", 2000)}))
	}
	return func() {
		rewrite()
		check(t, backend.Messaging.Publish(ctx, "ask", []byte("{}")))
		<-released
		rewrite()
	}
}
