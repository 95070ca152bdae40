//go:build unix

package torture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
)

const (
	urlVariable    = "KEEPBLOX_TORTURE_BACKEND"
	configVariable = "KEEPBLOX_TORTURE_CONFIG"
	patience       = 2 * time.Minute
	// mostPending requests fit a pipe, so that asking a frozen process never blocks.
	mostPending = 100
)

func TestMain(m *testing.M) {
	url := os.Getenv(urlVariable)
	if url == "" {
		goleak.VerifyTestMain(m)
		return
	}
	var config keepblox.Config
	err := json.Unmarshal([]byte(os.Getenv(configVariable)), &config)
	if err == nil {
		err = serve(url, config)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// process is one life of a game server.
type process struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	stderr bytes.Buffer
	exited chan struct{}

	mu      sync.Mutex
	asked   int64
	pending map[int64]chan reply
	closing bool
}

// startProcess runs this program again as a game. news gets the replies that answer no request.
func startProcess(url string, config keepblox.Config, news func(reply)) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self), exited: make(chan struct{}), pending: map[int64]chan reply{}}
	p.cmd.Env = append(os.Environ(),
		urlVariable+"="+url, configVariable+"="+string(settings), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	p.cmd.Stderr = &p.stderr
	// A group with a stopped member is hung up on when its shell exits.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.in, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go p.read(json.NewDecoder(out), news)
	return p, nil
}

func (p *process) read(lines *json.Decoder, news func(reply)) {
	defer close(p.exited)
	for {
		var r reply
		if lines.Decode(&r) != nil {
			break
		}
		if r.ID == 0 {
			news(r)
			continue
		}
		p.mu.Lock()
		p.pending[r.ID] <- r
		delete(p.pending, r.ID)
		p.mu.Unlock()
	}
	_ = p.cmd.Wait() // end looks at its state
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, waiter := range p.pending {
		waiter <- reply{Err: "the game died", Unknown: true, Gone: true}
	}
	p.closing = true
}

func (p *process) ask(r request) reply {
	p.mu.Lock()
	if p.closing || len(p.pending) >= mostPending && r.Move != measure {
		p.mu.Unlock()
		return reply{Err: "the game takes no requests", Gone: true}
	}
	p.asked++
	r.ID = p.asked
	answer := make(chan reply, 1)
	p.pending[r.ID] = answer
	p.mu.Unlock()
	_ = json.NewEncoder(p.in).Encode(r) // if the process is dead, read answers
	return <-answer
}

func (p *process) kill() error {
	_ = p.cmd.Process.Kill() // end tells if it was dead already
	return p.end(syscall.SIGKILL)
}

func (p *process) shutdown() error {
	p.mu.Lock()
	p.closing = true
	p.mu.Unlock()
	_ = p.in.Close()
	return p.end(-1)
}

// end waits for the process, which must exit cleanly or by the given signal.
func (p *process) end(by syscall.Signal) error {
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // prints its goroutines
		<-p.exited
	}
	if state := p.cmd.ProcessState; !state.Success() && state.Sys().(syscall.WaitStatus).Signal() != by {
		return fmt.Errorf("a game ended with %v:\n%s", state, &p.stderr)
	}
	return nil
}
