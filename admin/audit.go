package admin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

const (
	auditStore  = "keepblox__audit"
	eventPrefix = "log/"
	eraseAction = "erase"
	sendAction  = "send"
)

// indexPrefix starts the names of one player's index entries. Each is empty, and its name ends as its event's does.
func indexPrefix(pseudonym string) string { return "of/" + pseudonym + "/" }

// Outcome is how a change ended.
type Outcome string

// The outcomes. An event stays Started if its client died, or could not tell.
const (
	Started Outcome = "started"
	Done    Outcome = "done"
	Failed  Outcome = "failed"
)

// Event is one change in the audit log. It holds no player's data: the history has that.
type Event struct {
	At       time.Time `json:"at"`
	Operator string    `json:"operator"`
	// Writer is what the history shows for the client's own writes.
	Writer string `json:"writer"`
	Action string `json:"action"`
	Store  string `json:"store,omitzero"`
	// Player is a random pseudonym. Key is empty if the player is erased or never
	// existed, and nothing then leads from the one to the other.
	Player  string  `json:"player,omitzero"`
	Key     string  `json:"key,omitzero"`
	Detail  string  `json:"detail,omitzero"`
	Outcome Outcome `json:"outcome"`
}

// audited runs a change and logs it. The client may die at any point, and no change may go unlogged, so the event
// is stored first and its outcome is added afterwards.
func (c *Client) audited(
	ctx context.Context, action string, key services.Key, detail string, change func() error,
) error {
	now := c.client.Runtime.Now()
	event := Event{
		At: now.UTC().Truncate(time.Millisecond), Operator: c.operator, Writer: c.client.Server,
		Action: action, Store: key.Store, Detail: detail, Outcome: Started,
	}
	// Keys are listed in order of name, and the newest event should come first. So the name counts time downwards.
	stamp := fmt.Sprintf("%016x-%s", math.MaxInt64-now.UnixMicro(), shortID(c.client.Runtime))
	eventKey := services.Key{Store: auditStore, Name: eventPrefix + stamp}
	err := c.runOp(ctx, func(op *ops.Op) (err error) {
		if key.Name != "" {
			event.Player, err = pseudonymFor(op, action, key)
			if err == nil {
				indexKey := services.Key{Store: auditStore, Name: indexPrefix(event.Player) + stamp}
				err = commit.Create(op, indexKey, []byte(`{}`), "audit")
			}
		}
		if err != nil {
			return err
		}
		return commit.Create(op, eventKey, encode(event), "audit")
	})
	if err != nil {
		return fail(action, key, fmt.Errorf("nothing was changed, as the audit log could not be written: %w", err))
	}
	err = change()
	switch {
	case err == nil:
		event.Outcome = Done
	case errors.Is(err, errs.ErrUnknownOutcome):
		return err
	default:
		event.Outcome = Failed
	}
	c.logOutcome(ctx, eventKey, event)
	return err
}

func (c *Client) logOutcome(ctx context.Context, eventKey services.Key, event Event) {
	ctx, cancel := task.Within(context.WithoutCancel(ctx), c.client.Runtime, c.client.Config.CallTimeout)
	defer cancel()
	op := c.client.NewOp(ctx, ops.PriorityCaller)
	if err := commit.Replace(op, eventKey, "audit", func([]byte) []byte { return encode(event) }); err != nil {
		c.client.Report("audit", eventKey, fmt.Errorf("the outcome %q was not logged: %w", event.Outcome, err))
	}
}

// changeKey runs an audited operation on one key.
func changeKey[R any](
	ctx context.Context, c *Client, action, store, name, detail string, fn func(*ops.Op, services.Key) (R, error),
) (result R, err error) {
	key := services.Key{Store: store, Name: name}
	err = c.checkKey(key)
	if err != nil {
		return result, fail(action, key, err)
	}
	err = c.audited(ctx, action, key, detail, func() (err error) {
		result, err = onKey(ctx, c, action, store, name, fn)
		return err
	})
	return result, err
}

// AuditQuery asks for a page of the audit log.
type AuditQuery struct {
	// Store and Key ask for one player's events. Store alone narrows the page after it is read.
	Store, Key string
	Cursor     string
	Limit      int
}

// Audit returns a page of the audit log, the newest first by its writers' clocks.
func (c *Client) Audit(ctx context.Context, q AuditQuery) (events Page[Event], err error) {
	err = c.runOp(ctx, func(op *ops.Op) error {
		page, err := q.read(op)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			var event Event
			if item.Entry.Version == "" {
				continue // the index entry is written first, and its writer died before it wrote the event
			} else if decode(item.Entry.Value, &event) != nil {
				event = Event{Action: "unreadable", Detail: item.Name}
			}
			event.Key = q.Key
			if q.Store == "" || q.Store == event.Store {
				events.Items = append(events.Items, event)
			}
		}
		events.Next = page.Next
		slices.SortStableFunc(events.Items, func(a, b Event) int { return b.At.Compare(a.At) })
		return op.Parallel(len(events.Items), fewAtOnce, func(op *ops.Op, i int) (err error) {
			if event := &events.Items[i]; event.Player != "" && event.Key == "" {
				event.Key, err = readLink(op, nameKey(event.Player))
			}
			return err
		})
	})
	return events, fail("audit", services.Key{Store: q.Store, Name: q.Key}, err)
}

func (q AuditQuery) read(op *ops.Op) (services.Page, error) {
	listing := services.Listing{Store: auditStore, Prefix: eventPrefix, Cursor: q.Cursor, Limit: q.Limit, Values: true}
	if q.Key == "" {
		return op.List(listing)
	}
	if q.Store == "" {
		return services.Page{}, invalid("a key needs its store")
	}
	pseudonym, err := readLink(op, pseudonymKey(services.Key{Store: q.Store, Name: q.Key}))
	if err != nil || pseudonym == "" {
		return services.Page{}, err
	}
	listing.Prefix, listing.Values = indexPrefix(pseudonym), false
	page, err := op.List(listing)
	if err != nil {
		return page, err
	}
	page.Items = slices.Clone(page.Items)
	return page, op.Parallel(len(page.Items), fewAtOnce, func(op *ops.Op, i int) (err error) {
		item := &page.Items[i]
		stamp := strings.TrimPrefix(item.Name, listing.Prefix)
		item.Entry, err = op.Get(services.Key{Store: auditStore, Name: eventPrefix + stamp})
		return err
	})
}
