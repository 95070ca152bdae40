// Package testservers starts throwaway PostgreSQL, PgBouncer and Valkey servers
// on loopback, from installed programs, and breaks them on request. It needs a
// Unix system. As root, it runs PostgreSQL and PgBouncer as an ordinary user.
//
// A function that takes a [T] stops what it started when the test ends. If a
// program is missing, it fails the test when the environment has CI=true, and
// otherwise skips it. Methods return errors, so any goroutine may call them, but
// only one at a time may stop or start a given server.
package testservers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
)

// T is the part of testing.TB that this package uses.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

var errMissing = errors.New("is not installed; source .ci/services, or put it on PATH")

func check(t T, err error) {
	t.Helper()
	if errors.Is(err, errMissing) && os.Getenv("CI") != "true" {
		t.Skipf("skipped: %v", err)
	} else if err != nil {
		t.Fatalf("testservers: %v", err)
	}
}

// find returns the first of the programs that exists. Each is a name on PATH or
// a pattern of paths.
func find(programs ...string) (string, error) {
	for _, program := range programs {
		if matches, _ := filepath.Glob(program); filepath.IsAbs(program) && len(matches) > 0 {
			program = matches[len(matches)-1]
		}
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s %w", programs[0], errMissing)
}

const loopback = "127.0.0.1"

// reserved keeps a UDP socket on each port that was given out. It shows other
// tests, in any process, that the port is taken even while its server is down.
var reserved sync.Map

// freePort picks from below the range of outgoing connections, so that none of
// those takes the port while its server restarts.
func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(12000 + rand.IntN(20000))
		var marker net.PacketConn
		marker, err = net.ListenPacket("udp", net.JoinHostPort(loopback, port))
		if err != nil {
			continue
		}
		reserved.Store(port, marker)
		err = probe(port)
		if err == nil {
			return port, nil
		}
	}
	return "", err
}

// probe returns nil if a server could listen on the port now.
func probe(port string) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port))
	if err != nil {
		return err
	}
	return listener.Close()
}
