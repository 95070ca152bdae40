package redis

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	neturl "net/url"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/keepblox-go/keepblox/services/internal/secret"
)

const callTimeout = 5 * time.Second

// dial connects to a single node, or to a Cluster if the URL or the server says that it is one. The
// address that it returns holds no secret.
func dial(ctx context.Context, url string, opts options) (_ goredis.UniversalClient, address string, _ error) {
	if err := secret.CheckURL(url, "redis", "rediss", "valkey", "valkeys"); err != nil {
		return nil, "", err
	}
	if secret.AfterPassword(url) != nil {
		return nil, "", errors.New("the password goes before the host: redis://:PASSWORD@HOST")
	}
	parsed, err := neturl.Parse(url)
	if err != nil {
		return nil, "", secret.Unquoted(err)
	}
	if _, err := neturl.ParseQuery(parsed.RawQuery); err != nil {
		return nil, "", secret.Unquoted(err)
	}
	parsed.Scheme = strings.Replace(parsed.Scheme, "valkey", "redis", 1)
	settings := takeTLSSettings(parsed, opts.tls)
	url = parsed.String()
	if parsed.Query().Has("addr") {
		return dialCluster(url, settings)
	}
	o, err := goredis.ParseURL(url)
	if err != nil {
		return nil, "", secret.Unquoted(err)
	}
	o.TLSConfig, err = settings.over(o.TLSConfig)
	if err != nil {
		return nil, "", err
	}
	o.Dialer, o.ContextTimeoutEnabled = quietDialer(o.TLSConfig, o.DialTimeout), true
	o.MaxRetries = -1 // turns off the client library's retries
	o.Protocol, o.ReadTimeout = cmp.Or(o.Protocol, 2), cmp.Or(o.ReadTimeout, callTimeout)
	client := goredis.NewClient(o)
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	info, err := client.Info(ctx, "cluster").Result()
	if err == nil && !strings.Contains(info, "cluster_enabled:1") {
		return client, fmt.Sprint(o.Addr, "/", o.DB), nil
	}
	_ = client.Close()
	if err != nil {
		return nil, "", cmp.Or(ctx.Err(), explain(err, o.TLSConfig))
	}
	return dialCluster(url, settings)
}

func dialCluster(url string, settings tlsSettings) (goredis.UniversalClient, string, error) {
	o, err := goredis.ParseClusterURL(url)
	if err != nil {
		return nil, "", secret.Unquoted(err)
	}
	o.TLSConfig, err = settings.over(o.TLSConfig)
	if err != nil {
		return nil, "", err
	}
	o.Dialer, o.ContextTimeoutEnabled = quietDialer(o.TLSConfig, o.DialTimeout), true
	o.Protocol, o.ReadTimeout = cmp.Or(o.Protocol, 2), cmp.Or(o.ReadTimeout, callTimeout)
	return goredis.NewClusterClient(o), o.Addrs[0], nil
}

// quietDialer returns a dialer that never fails. When a dial fails, the client library writes to
// its global logger, which belongs to the game, and after a few failures it tries only once a
// second. So the error is put in a failedConn, and reaches the call that needed the connection.
func quietDialer(
	config *tls.Config, timeout time.Duration,
) func(ctx context.Context, network, address string) (net.Conn, error) {
	plain := &net.Dialer{Timeout: cmp.Or(timeout, callTimeout)}
	dial := plain.DialContext
	if config != nil {
		dial = (&tls.Dialer{NetDialer: plain, Config: config}).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			conn, _ = net.Pipe()
			return failedConn{conn, err}, nil
		}
		return conn, nil
	}
}

// failedConn stands for a connection that could not be made. Reads and writes return the dial's
// error.
type failedConn struct {
	net.Conn
	err error
}

func (u failedConn) Read([]byte) (int, error)  { return 0, u.err }
func (u failedConn) Write([]byte) (int, error) { return 0, u.err }
