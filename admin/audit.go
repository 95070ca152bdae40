package admin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// The log names a player only by a digest. One entry beside it maps the digest
// to the key, and an erase removes that entry and never touches the log.
const (
	auditStore  = "keepblox__audit"
	eventPrefix = "log/"
	aliasPrefix = "key/"
	eraseAction = "erase"
	sendAction  = "send"
)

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
	// Player is a digest of the store and the key. Key is empty if the player is
	// erased or never existed.
	Player  string  `json:"player,omitzero"`
	Key     string  `json:"key,omitzero"`
	Detail  string  `json:"detail,omitzero"`
	Outcome Outcome `json:"outcome"`
}

func playerDigest(key services.Key) string {
	if key.Name == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(key.Store + "\x00" + key.Name))
	return fmt.Sprintf("%x", sum[:12])
}

func aliasKey(digest string) services.Key {
	return services.Key{Store: auditStore, Name: aliasPrefix + digest}
}

// audited logs a change before it makes it, so that none goes unlogged.
func (c *Client) audited(ctx context.Context, action string, key services.Key, detail string, change func() error) error {
	now := c.desk.Runtime.Now()
	event := Event{
		At: now.UTC().Truncate(time.Millisecond), Operator: c.operator, Writer: c.desk.Server,
		Action: action, Store: key.Store, Player: playerDigest(key), Detail: detail, Outcome: Started,
	}
	// Names fall as time passes, so a listing starts with the newest.
	place := services.Key{Store: auditStore, Name: fmt.Sprintf("%s%016x-%s", eventPrefix, math.MaxInt64-now.UnixMicro(), shortID(c.desk.Runtime))}
	err := c.errand(ctx, func(e *errand.Errand) error {
		if err := keepAlias(e, action, key); err != nil {
			return err
		}
		return e.Create(place, encode(event), "audit")
	})
	if err != nil {
		return fail(action, key, fmt.Errorf("nothing was changed, as the audit log could not be written: %w", err))
	}
	switch err = change(); {
	case err == nil:
		event.Outcome = Done
	case errors.Is(err, wire.ErrUnknownOutcome):
		return err
	default:
		event.Outcome = Failed
	}
	c.conclude(ctx, place, event)
	return err
}

// keepAlias leaves out a key that is not there, or a failed try would bring back an erased player's name.
func keepAlias(e *errand.Errand, action string, key services.Key) error {
	if key.Name == "" || action == eraseAction {
		return nil
	}
	if entry, err := e.Get(key); err != nil || entry.Version == "" && action != sendAction {
		return err
	}
	return e.Create(aliasKey(playerDigest(key)), encode([]string{key.Name}), "audit")
}

func (c *Client) conclude(ctx context.Context, place services.Key, event Event) {
	ctx, cancel := task.Within(context.WithoutCancel(ctx), c.desk.Runtime, c.desk.Config.CallTimeout)
	defer cancel()
	e := c.desk.Errand(ctx, errand.Asking)
	entry, err := e.Get(place)
	if err == nil {
		_, err = e.Put(services.Write{Key: place, If: entry.Version, Value: encode(event), Cause: "audit"})
	}
	if err != nil && !errors.Is(err, services.ErrConflict) {
		c.desk.Report("audit", place, fmt.Errorf("the outcome %q was not logged: %w", event.Outcome, err))
	}
}

// change runs an audited operation on one key.
func change[R any](ctx context.Context, c *Client, action, store, name, detail string, fn func(*errand.Errand, services.Key) (R, error)) (result R, err error) {
	key := services.Key{Store: store, Name: name}
	if err = c.checkKey(key); err != nil {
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
	// Store, or Store and Key, narrow the page after it is read.
	Store, Key string
	Cursor     string
	Limit      int
}

// Audit returns a page of the audit log, the newest first by its writers' clocks.
func (c *Client) Audit(ctx context.Context, q AuditQuery) (Page[Event], error) {
	page, err := c.page(ctx, services.Listing{Store: auditStore, Prefix: eventPrefix, Cursor: q.Cursor, Limit: q.Limit, Values: true})
	events, player := Page[Event]{Next: page.Next}, playerDigest(services.Key{Store: q.Store, Name: q.Key})
	for _, item := range page.Items {
		var event Event
		if decode(item.Entry.Value, &event) != nil {
			event = Event{Action: "unreadable", Detail: item.Name}
		}
		if (q.Store == "" || q.Store == event.Store) && (player == "" || player == event.Player) {
			events.Items = append(events.Items, event)
		}
	}
	slices.SortStableFunc(events.Items, func(a, b Event) int { return b.At.Compare(a.At) })
	if err == nil {
		err = c.errand(ctx, func(e *errand.Errand) error {
			return e.Parallel(len(events.Items), width, func(e *errand.Errand, i int) error { return events.Items[i].name(e) })
		})
	}
	return events, fail("audit", services.Key{Store: q.Store, Name: q.Key}, err)
}

func (event *Event) name(e *errand.Errand) error {
	if event.Player == "" {
		return nil
	}
	alias, err := e.Get(aliasKey(event.Player))
	var name [1]string
	if json.Unmarshal(alias.Value, &name) == nil {
		event.Key = name[0]
	}
	return err
}
