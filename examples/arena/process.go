package arena

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
)

// Process is a game server in a process of its own.
type Process struct {
	// Notices gets the "changed" and "ended" events, while it has room.
	Notices chan Event

	cmd     *exec.Cmd
	in      io.WriteCloser
	replies chan Event

	mu     sync.Mutex
	played map[string]int64
}

// Start runs this program again as a game server. Its main must begin with [ServeIfAsked].
func Start(url, name string) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &Process{
		cmd:     exec.Command(self),
		Notices: make(chan Event, 1024),
		replies: make(chan Event, 1),
		played:  map[string]int64{},
	}
	p.cmd.Env = append(os.Environ(), backendVariable+"="+url, nameVariable+"="+name)
	p.cmd.Stderr = os.Stderr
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
	go p.read(out)
	_, err = p.reply()
	return p, err
}

func (p *Process) read(out io.Reader) {
	defer close(p.replies)
	for lines := json.NewDecoder(out); ; {
		var event Event
		if lines.Decode(&event) != nil {
			return
		}
		if event.Kind == "reply" {
			p.replies <- event
			continue
		}
		if event.Kind != "changed" {
			p.mu.Lock()
			p.played[event.Key] = max(p.played[event.Key], event.Ticks)
			p.mu.Unlock()
		}
		if event.Kind != "played" && len(p.Notices) < cap(p.Notices) {
			p.Notices <- event
		}
	}
}

func (p *Process) reply() (Event, error) {
	event, alive := <-p.replies
	if !alive {
		return event, errors.New("the game server has exited")
	}
	if event.Err != "" {
		return event, errors.New(event.Err)
	}
	return event, nil
}

// Ask sends one request and waits for its reply.
func (p *Process) Ask(r Request) (Event, error) {
	if err := json.NewEncoder(p.in).Encode(r); err != nil {
		return Event{}, err
	}
	return p.reply()
}

// Played is the most frames that the server has reported for a player.
func (p *Process) Played(key string) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.played[key]
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process with SIGKILL. It does nothing to one that has ended.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	_ = p.wait() // "killed"
}

// Shutdown stops the server cleanly.
func (p *Process) Shutdown() error { return errors.Join(p.in.Close(), p.wait()) }

func (p *Process) wait() error {
	for range p.replies { // until all of its output has been read
	}
	return p.cmd.Wait()
}
