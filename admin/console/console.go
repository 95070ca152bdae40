// Package console is the web page of `keepblox console`: a front for package
// admin, served from the binary to browsers on the same machine. Its HTTP API
// is for that page alone and may change.
package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"regexp"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

//go:embed web
var web embed.FS

// Options configure a console. The zero value makes a random token and allows changes.
type Options struct {
	// Token is what a browser must present: 16 to 256 letters, digits or -._~+/=.
	Token string
	// ReadOnly refuses edit, send, restore and erase.
	ReadOnly bool
	// Label names the back end at the top of the page. It must hold no password.
	Label string
}

// Console is an [http.Handler] for the page and its API.
type Console struct {
	client  *admin.Client
	options Options
	digest  [sha256.Size]byte // of the token
	routes  *http.ServeMux
	slots   chan struct{}
}

const (
	maxCalls     = 32        // at once
	maxBody      = 256 << 10 // a patch of 64 KB, quoted
	maxHeader    = 16 << 10
	transferTime = 30 * time.Second // to receive a request, and again to send its answer
	drainTime    = 30 * time.Second
)

var tokenShape = regexp.MustCompile(`^[A-Za-z0-9._~+/=-]{16,256}$`)

// New makes a console that acts through client.
func New(client *admin.Client, o Options) (*Console, error) {
	switch {
	case client == nil:
		return nil, invalid("the console's client is nil")
	case o.Token == "":
		o.Token = rand.Text()
	case !tokenShape.MatchString(o.Token):
		return nil, invalid("the console's token must be 16 to 256 letters, digits or -._~+/=")
	}
	c := &Console{client, o, sha256.Sum256([]byte(o.Token)), http.NewServeMux(), make(chan struct{}, maxCalls)}
	c.routes.HandleFunc("GET /{$}", serveFile)
	c.routes.HandleFunc("GET /{file}", serveFile)
	c.routeReads()
	c.routeChanges()
	return c, nil
}

// Token is the token that the console needs. The page takes it from a link
// that ends in "#token=…", which browsers never send.
func (c *Console) Token() string { return c.options.Token }

func serveFile(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, web, path.Join("web", r.PathValue("file")))
}

// Listen listens on host:port, and refuses any host but a loopback one: the
// console speaks plain HTTP.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !loopback(host) {
		return nil, invalid("the console listens only on a loopback host:port such as 127.0.0.1:7480, not on %q; "+
			"reach it from elsewhere through an SSH tunnel", address)
	}
	if net.ParseIP(host) == nil {
		host = "127.0.0.1" // whatever a resolver makes of "localhost"
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// Serve answers on listener until ctx ends, and then gives calls under way 30 seconds to finish.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           c,
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       transferTime,
		WriteTimeout:      transferTime,
		IdleTimeout:       time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		return errors.Join(
			fmt.Errorf("the console stopped with a call under way; see the audit log for its outcome: %w", err),
			server.Close(),
		)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", keepblox.ErrInvalid, fmt.Sprintf(format, args...))
}
