// Package admin is what operators do to stored profiles: look, compare, edit,
// restore, erase and move them. It works on raw JSON, without the game's types,
// and is safe beside running servers. The keepblox command and its console are
// built on it.
//
// Errors match those of package keepblox. An error from a change means "not
// applied" unless it matches keepblox.ErrUnknownOutcome. Results carry JSON tags
// and keep every digit of players' numbers.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/supervisor"
)

var (
	// ErrRefused means that a patch was not applied: a test in it failed, a path
	// is missing, or the result breaks the game's type or rules.
	ErrRefused = operator.ErrRefused
	// ErrNoVersion means that the history has no such version.
	ErrNoVersion = errors.New("no such version")
	// ErrNoLetter means that no mail waits under that index.
	ErrNoLetter = operator.ErrNoLetter
	// ErrExists means that an import or a copy met another value and left it.
	ErrExists = operator.ErrExists
)

// Options configure a client. The zero value works.
type Options struct {
	// Operator names who acts, in the history and the audit log. At most 40
	// bytes; the default is "admin".
	Operator string
	// Config.LoadTimeout bounds each operation, or each page of a long one. Give
	// the game's own Death if it has raised it.
	Config keepblox.Config
	// Logger gets background problems. The default is slog.Default().
	Logger *slog.Logger
	// ActorSystem and Runtime are as in keepblox.ServerOptions.
	ActorSystem *actor.ActorSystem
	Runtime     services.Runtime
}

// Client acts on one back end. It sends no beats and never holds a key. It is
// safe for concurrent use.
type Client struct {
	supervisor supervisor.Server
	client     ops.Client
	operator   string
	options    Options
}

const maxOperator = 40

// These limit how many calls an operation makes at a time. Back ends commit concurrent writes together, so bulk
// writes use manyAtOnce, which is enough to fill such a commit.
const (
	fewAtOnce  = 32
	manyAtOnce = 256
)

// New starts a client. It makes no call to the back end.
func New(backend *services.Backend, o Options) (*Client, error) {
	if backend == nil {
		return nil, invalid("the back end is nil")
	}
	name := cmp.Or(o.Operator, "admin")
	logger := cmp.Or(o.Logger, slog.Default())
	config, err := services.Config(o.Config).Over(backend.Traits.Defaults)
	err = cmp.Or(err, names.Check("operator's name", name, maxOperator))
	if err != nil {
		return nil, err
	}
	if o.Runtime == nil {
		o.Runtime = services.RealRuntime()
	}
	s, err := supervisor.Start(supervisor.Options{
		ID:      name + "-" + shortID(o.Runtime),
		Backend: backend,
		Runtime: o.Runtime,
		System:  o.ActorSystem,
		Config:  config,
		Passive: true,
		Emit:    func(ops.Event) {},
		Report: func(op string, key services.Key, err error) {
			logger.Warn("keepblox: "+op, "store", key.Store, "key", key.Name, "error", err)
		},
	})
	if err != nil {
		return nil, err
	}
	return &Client{s, s.Client(), name, o}, nil
}

// Close waits for operations under way and stops the client. Closing the back
// end does so too.
func (c *Client) Close(ctx context.Context) error {
	_, err := c.supervisor.Shutdown(ctx)
	return err
}

func shortID(rt services.Runtime) string { return strings.ReplaceAll(task.NewID(rt)[19:], "-", "") }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errs.ErrInvalid, fmt.Sprintf(format, args...))
}

func fail(action string, key services.Key, err error) error {
	if err == nil {
		return nil
	}
	return &keepblox.Error{Op: action, Store: key.Store, Key: key.Name, Err: err}
}

func (c *Client) traits() services.Traits { return c.client.Backend.Traits }

func (c *Client) checkStore(store string) error {
	if store == auditStore {
		return invalid("that store is the audit log")
	}
	return names.CheckStore(store, c.traits().KeyBytes)
}

func (c *Client) checkKey(key services.Key) error {
	return cmp.Or(c.checkStore(key.Store), names.Check("key", key.Name, c.traits().KeyBytes))
}

// runOp runs fn under one deadline.
func (c *Client) runOp(ctx context.Context, fn func(*ops.Op) error) error {
	op, end, err := c.client.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	return fn(op.Reporting("call", services.Key{}))
}

// runOpFor is runOp for an operation that has a result.
func runOpFor[R any](ctx context.Context, c *Client, fn func(*ops.Op) (R, error)) (result R, err error) {
	err = c.runOp(ctx, func(op *ops.Op) (err error) {
		result, err = fn(op)
		return err
	})
	return result, err
}

// parallel calls fn with each index below n, atOnce at a time, under one deadline.
func (c *Client) parallel(ctx context.Context, n, atOnce int, fn func(*ops.Op, int) error) error {
	return c.runOp(ctx, func(op *ops.Op) error { return op.Parallel(n, atOnce, fn) })
}

// onKey checks a key's names and runs an operation on it. An error names the action and the key.
func onKey[R any](
	ctx context.Context, c *Client, action, store, name string, fn func(*ops.Op, services.Key) (R, error),
) (result R, err error) {
	key := services.Key{Store: store, Name: name}
	err = c.checkKey(key)
	if err == nil {
		result, err = runOpFor(ctx, c, func(op *ops.Op) (R, error) { return fn(op, key) })
	}
	return result, fail(action, key, err)
}

// call makes one service call, with retries, under its own deadline.
func call[R any](ctx context.Context, c *Client, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	return runOpFor(ctx, c, func(op *ops.Op) (R, error) { return ops.Retry(op, cost, do) })
}

func (c *Client) page(ctx context.Context, l services.Listing) (services.Page, error) {
	return runOpFor(ctx, c, func(op *ops.Op) (services.Page, error) { return op.List(l) })
}

// scan visits each page of a listing. A listing can outlast any one deadline, so each page has its own.
func (c *Client) scan(ctx context.Context, l services.Listing, visit func(services.Page) error) error {
	for {
		page, err := c.page(ctx, l)
		if err == nil {
			err = visit(page)
		}
		if err != nil || page.Next == "" {
			return err
		}
		l.Cursor = page.Next
	}
}
