package testservers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"time"
)

const waitLimit = time.Minute

// process is a server with a folder and a port of its own.
type process struct {
	dir, port string
	owner     *account // nil for this process's user
	argv      []string
	ready     func(context.Context) error
	crash     os.Signal // ends the server and its children at once

	cmd    *exec.Cmd
	exited chan struct{}
}

type account struct{ uid, gid int }

// ordinaryUser returns whom to run a program as if it refuses to run as root.
func ordinaryUser() (*account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, badUser := strconv.Atoi(nobody.Uid)
	gid, badGroup := strconv.Atoi(nobody.Gid)
	return &account{uid, gid}, errors.Join(badUser, badGroup)
}

func (p *process) prepare(refusesRoot bool) (err error) {
	p.port, err = freePort()
	if err != nil {
		return err
	}
	if refusesRoot {
		p.owner, err = ordinaryUser()
		if err != nil {
			return err
		}
	}
	p.dir, err = os.MkdirTemp("", "keepblox-server-")
	if err != nil || p.owner == nil {
		return err
	}
	return os.Chown(p.dir, p.owner.uid, p.owner.gid)
}

// Addr is the server's host and port. They stay the same across restarts.
func (p *process) Addr() string { return net.JoinHostPort(loopback, p.port) }

func (p *process) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = p.dir, attributes(p.owner, p.crash)
	return cmd
}

func (p *process) run(argv ...string) error {
	if output, err := p.command(argv...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", argv[0], err, output)
	}
	return nil
}

// output is what the server has printed so far.
func (p *process) output() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return string(text)
}

// Start starts a server that was stopped or killed, and waits until it answers.
func (p *process) Start() error {
	// A killed server's children may hold its port for a moment.
	for deadline := time.Now().Add(5 * time.Second); probe(p.port) != nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if p.cmd != nil {
		return errors.New("the server is already running")
	}
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := p.command(p.argv...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	return p.await(p.ready)
}

// await repeats a check until it passes, the server exits or waitLimit passes.
func (p *process) await(check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	for {
		select {
		case <-p.exited:
			return fmt.Errorf("%s has exited:\n%s", p.argv[0], p.output())
		case <-time.After(10 * time.Millisecond):
		}
		if err := check(ctx); err == nil {
			return nil
		} else if ctx.Err() != nil {
			return fmt.Errorf("waited in vain for %s: %w\n%s", p.argv[0], err, p.output())
		}
	}
}

func (p *process) end(signal os.Signal) error {
	if p.cmd == nil {
		return nil
	}
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		p.cmd = nil
		return nil
	case <-time.After(waitLimit):
		return fmt.Errorf("%s did not exit:\n%s", p.argv[0], p.output())
	}
}

// Stop shuts the server down in good order.
func (p *process) Stop() error { return p.end(os.Interrupt) }

// Kill ends the server as a crash would.
func (p *process) Kill() error { return p.end(p.crash) }

// Restart is Stop and then Start.
func (p *process) Restart() error {
	if err := p.Stop(); err != nil {
		return err
	}
	return p.Start()
}

func (p *process) remove() error { return errors.Join(p.Kill(), os.RemoveAll(p.dir)) }

// lend gives a test the outcome of starting a server.
func (p *process) lend(t T, err error) {
	t.Helper()
	t.Cleanup(func() { check(t, p.remove()) })
	check(t, err)
}
