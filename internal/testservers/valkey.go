package testservers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Valkey is a Valkey server, or Redis where only that is installed.
type Valkey struct{ process }

// StartValkey starts a server that keeps nothing on disk, so a restart empties
// it. Arguments such as "--appendonly", "yes" change that.
func StartValkey(t T, args ...string) *Valkey {
	t.Helper()
	v := &Valkey{process{crash: os.Kill}}
	v.lend(t, v.create(args))
	return v
}

func (v *Valkey) create(args []string) error {
	program, err := find("valkey-server", "redis-server")
	if err != nil {
		return err
	}
	if err := v.prepare(false); err != nil {
		return err
	}
	v.argv = append([]string{
		program, "--bind", loopback, "--port", v.port, "--save", "", "--repl-diskless-sync-delay", "0",
	}, args...)
	v.ready = func(ctx context.Context) error {
		// The client library would log every refused connection.
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", v.Addr())
		if err != nil {
			return err
		}
		_ = conn.Close()
		_, err = v.Do("PING")
		if redis.IsAuthError(err) {
			return nil
		}
		return err
	}
	return v.Start()
}

// URL names the server.
func (v *Valkey) URL() string { return "redis://" + v.Addr() }

// Do runs one command on a new connection, and returns the answer as text.
func (v *Valkey) Do(command ...any) (string, error) {
	client := redis.NewClient(&redis.Options{Addr: v.Addr(), Protocol: 2, MaxRetries: -1, ReadTimeout: waitLimit})
	defer client.Close()
	answer, err := client.Do(context.Background(), command...).Result()
	return fmt.Sprint(answer), err
}

func (v *Valkey) until(want string, command ...any) error {
	return v.await(func(context.Context) error {
		answer, err := v.Do(command...)
		if err == nil && !strings.Contains(answer, want) {
			return fmt.Errorf("the answer to %v lacks %q", command, want)
		}
		return err
	})
}

// StartReplica starts a replica and waits until it has a copy of the data.
func (v *Valkey) StartReplica(t T) *Valkey {
	t.Helper()
	replica := StartValkey(t, "--replicaof", loopback, v.port)
	check(t, replica.until("master_link_status:up", "INFO", "replication"))
	return replica
}

// Promote makes a replica a primary. It hears no more from the old one.
func (v *Valkey) Promote() error {
	_, err := v.Do("REPLICAOF", "NO", "ONE")
	return err
}

// TerminateConnections ends every client's connection.
func (v *Valkey) TerminateConnections() error {
	_, normal := v.Do("CLIENT", "KILL", "TYPE", "normal")
	_, subscribers := v.Do("CLIENT", "KILL", "TYPE", "pubsub")
	return errors.Join(normal, subscribers)
}

// StartValkeyCluster starts a Cluster of n primaries. Any node's URL names it.
func StartValkeyCluster(t T, n int) []*Valkey {
	t.Helper()
	const slots = 16384
	nodes := make([]*Valkey, n)
	for i := range nodes {
		bus, err := freePort()
		check(t, err)
		nodes[i] = StartValkey(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		_, err = nodes[i].Do("CLUSTER", "ADDSLOTSRANGE", i*slots/len(nodes), (i+1)*slots/len(nodes)-1)
		check(t, err)
		for _, earlier := range nodes[:i] {
			_, err = earlier.Do("CLUSTER", "MEET", loopback, nodes[i].port, bus)
			check(t, err)
		}
	}
	for _, node := range nodes {
		check(t, node.until("cluster_state:ok", "CLUSTER", "INFO"))
	}
	return nodes
}

// ServeTLS makes the server listen on a second port, where clients need TLS and a certificate. It
// returns that port's address. A node of a Cluster then names that port to those clients.
func (v *Valkey) ServeTLS(t T, c Certificates) (addr string) {
	t.Helper()
	port, err := freePort()
	check(t, err)
	_, err = v.Do("CONFIG", "SET", "tls-ca-cert-file", c.CA, "tls-cert-file", c.ServerCert,
		"tls-key-file", c.ServerKey, "tls-auth-clients", "yes", "tls-port", port)
	check(t, err)
	return net.JoinHostPort(loopback, port)
}
