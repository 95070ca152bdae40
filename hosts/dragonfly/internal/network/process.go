package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// Server is a Dragonfly server in a process of its own.
type Server struct {
	Address string
	ID      string // by which the library knows it

	cmd     *exec.Cmd
	in      io.WriteCloser
	asking  sync.Mutex
	replies *json.Decoder
	log     lockedBuffer
}

// Start runs this program again as a server. Its main must begin with [ServeIfAsked].
func Start(settings Settings) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	s := &Server{cmd: exec.Command(self)}
	s.cmd.Env = append(os.Environ(), settingsVariable+"="+string(text))
	s.cmd.Stderr = &s.log
	s.in, err = s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s.replies = json.NewDecoder(out)
	first, err := s.reply()
	if err != nil {
		s.Kill()
		return nil, fmt.Errorf("%w: %s", err, s.Log())
	}
	s.Address, s.ID = first.Address, first.ID
	return s, nil
}

func (s *Server) reply() (reply Reply, err error) {
	err = s.replies.Decode(&reply)
	if err != nil {
		return reply, fmt.Errorf("the server has exited: %w", err)
	}
	if reply.Err != "" {
		return reply, errors.New(reply.Err)
	}
	return reply, nil
}

// Ask sends one request and waits for its reply.
func (s *Server) Ask(r Request) (Reply, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	if err := json.NewEncoder(s.in).Encode(r); err != nil {
		return Reply{}, err
	}
	return s.reply()
}

// Log is all that the server has logged.
func (s *Server) Log() string { return s.log.String() }

// Kill ends the process with SIGKILL. It does nothing to one that has ended.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // "killed"
}

// Shutdown stops the server cleanly.
func (s *Server) Shutdown() error { return errors.Join(s.in.Close(), s.cmd.Wait()) }

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
