package opencloud

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
)

// How KeepBlox for Roblox keeps its beats.
const (
	beatItems    = "/memory-store/sorted-maps/KB_servers/items/"
	beatInterval = 4 * time.Second
	itemIDBytes  = 127
)

// beats reads game servers' beats from their sorted map. Roblox promises no conditional write
// there, so any write could put back an older beat. All methods that would write return
// ErrUnsupported.
type beats struct{ *client }

// beatItem is one server's beat. Its maps are keyed by "store/key", and are [] when empty.
type beatItem struct {
	Value *struct {
		Count float64        `json:"n"`
		Whole jsontext.Value `json:"s"`
		Edits jsontext.Value `json:"x"`
	} `json:"value"`
}

// Look leaves Age zero, because a stored beat holds no time. The caller must watch whether Seq
// rises.
func (b beats) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	if err := checkName("server's id", server, itemIDBytes); err != nil {
		return services.Pulse{}, nil, err
	}
	item, _, err := read[beatItem](ctx, b.client, request{
		path:       beatItems + escape(server),
		cost:       services.Free,
		permission: "memory-store.sorted-map:read",
	})
	switch {
	case missing(err):
		return services.Pulse{Server: server}, nil, nil
	case err != nil:
		return services.Pulse{}, nil, err
	case item.Value == nil:
		return services.Pulse{}, nil, errors.New("opencloud: the answer is not a beat: it has no value")
	}
	pulse := services.Pulse{Server: server, Seq: uint64(max(0, item.Value.Count)), Interval: beatInterval}
	for _, table := range []jsontext.Value{item.Value.Whole, item.Value.Edits} {
		if table.Kind() != '{' {
			continue
		}
		var snapshots map[string]jsontext.Value
		if err := json.Unmarshal(table, &snapshots); err != nil {
			return services.Pulse{}, nil, fmt.Errorf("opencloud: the beat cannot be read: %w", err)
		}
		if snapshot, found := snapshots[key.String()]; found {
			body, err := respelled(snapshot)
			return pulse, body, err
		}
	}
	return pulse, nil, nil
}

var errReadOnly = unsupported("safely change a server's beat")

func (beats) Beat(context.Context, services.Beat) (services.Echo, error) {
	return services.Echo{}, errReadOnly
}
func (beats) Leave(context.Context, string) error                { return errReadOnly }
func (beats) Notify(context.Context, string, []byte) error       { return errReadOnly }
func (beats) Forget(context.Context, string, services.Key) error { return errReadOnly }
func (beats) Retire(context.Context, string, uint64) error       { return errReadOnly }

var errNoRescue = unsupported("tell a beat's age, so it surveys no servers")

func (beats) Servers(context.Context) ([]services.Pulse, error) { return nil, errNoRescue }
func (beats) Snapshots(context.Context, string) ([]services.Snapshot, error) {
	return nil, errNoRescue
}

// messaging returns ErrUnsupported for every call.
type messaging struct{}

func (messaging) Publish(context.Context, string, []byte) error {
	return unsupported("publish a table, and game servers ignore anything else")
}

func (messaging) Subscribe(context.Context, string, func([]byte)) (func(), error) {
	return nil, unsupported("subscribe")
}
