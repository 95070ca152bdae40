package admin

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// ExportPlayer writes one JSON object with everything that [Client.Erase] would
// remove: record, data, history, quarantine, snapshots, archive, scores, trades
// and audit. It returns ErrNotFound, and writes nothing, if nothing is held.
func (c *Client) ExportPlayer(ctx context.Context, store, key string, to io.Writer) error {
	events, err := allPages(func(cursor string) (Page[Event], error) {
		if key == "" { // this would ask for every player's events; onKey refuses it below
			return Page[Event]{}, nil
		}
		return c.Audit(ctx, AuditQuery{Store: store, Key: key, Cursor: cursor})
	})
	if err != nil {
		return err
	}
	_, err = onKey(ctx, c, "export", store, key, func(op *ops.Op, key services.Key) (struct{}, error) {
		e := playerExport{Store: key.Store, Key: key.Name, Audit: events}
		if err := e.read(op, key); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, e.write(op, key, to)
	})
	return err
}

// playerExport is everything that is held on one player. Of the versions it has only the list; write reads them.
type playerExport struct {
	Store     string           `json:"store"`
	Key       string           `json:"key"`
	Record    jsontext.Value   `json:"record,omitzero"`
	Data      jsontext.Value   `json:"data,omitzero"`
	Snapshots []snapshot       `json:"snapshots"`
	Archive   operator.Archive `json:"archive"`
	Scores    []score          `json:"scores"`
	Trades    []string         `json:"trades"`
	Audit     []Event          `json:"audit"`
	versions  map[services.Key][]Revision
}

type snapshot struct {
	Server string         `json:"server"`
	Body   jsontext.Value `json:"body"`
}

func (e *playerExport) read(op *ops.Op, key services.Key) error {
	found, err := readVersion(op, key, Current)
	if profile, err := describe(key, found, err); err == nil {
		e.Record, e.Data = operator.AsJSON(profile.Record), profile.Data
	} else if !errors.Is(err, errs.ErrNotFound) {
		return err
	}
	e.Archive, err = operator.ReadArchive(op, key)
	if err != nil {
		return err
	}
	e.Scores, err = scoresOf(op, key)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	trades, err := tradesOf(op, key)
	for _, trade := range trades {
		e.Trades = append(e.Trades, trade.Name) // a trade's record names other players, so give only its id
	}
	if err != nil {
		return err
	}
	if err := e.readSnapshots(op, key); err != nil {
		return err
	}
	e.versions = map[services.Key][]Revision{}
	items := len(e.Record) + len(e.Snapshots) + len(e.Scores) + len(e.Trades) +
		len(e.Archive.Receipts) + len(e.Archive.Mail)
	for _, source := range []services.Key{key, quarantineKey(op, key)} {
		e.versions[source], err = allRevisions(op, source)
		if err != nil {
			return err
		}
		items += len(e.versions[source])
	}
	if items == 0 {
		return errs.ErrNotFound
	}
	return nil
}

func (e *playerExport) readSnapshots(op *ops.Op, key services.Key) error {
	pulses, err := ops.Retry(op, services.Free, op.Backend.Beats.Servers)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil // the record that was read already includes its holder's snapshot
	}
	for _, pulse := range pulses {
		seen, err := op.ReadBeat(pulse.Server, key)
		if err != nil {
			return err
		}
		if seen.Snapshot != nil {
			e.Snapshots = append(e.Snapshots, snapshot{pulse.Server, operator.AsJSON(seen.Snapshot)})
		}
	}
	return err
}

// allRevisions lists a key's versions. On a back end without history, that is the current one alone.
func allRevisions(op *ops.Op, key services.Key) (all []Revision, err error) {
	if op.Backend.History == nil {
		entry, err := op.Get(key)
		if entry.Version != "" {
			all = []Revision{{Version: string(entry.Version), Bytes: len(entry.Value)}}
		}
		return all, err
	}
	return allPages(func(cursor string) (Page[Revision], error) { return revisions(op, key, Query{Cursor: cursor}) })
}

// write writes the export. A month of versions may not fit in memory, so it reads and writes one at a time.
func (e *playerExport) write(op *ops.Op, key services.Key, to io.Writer) (err error) {
	put := func(pieces ...[]byte) {
		if err == nil {
			_, err = to.Write(slices.Concat(pieces...))
		}
	}
	put(unclosed(e))
	for i, source := range []services.Key{key, quarantineKey(op, key)} {
		put([]byte(`,"` + [...]string{"history", "quarantine"}[i] + `":[`))
		separator := "\n"
		for _, revision := range e.versions[source] {
			version := revision.Version
			if op.Backend.History == nil {
				version = Current
			}
			entry, readErr := readEntry(op, source, version)
			if errors.Is(readErr, ErrNoVersion) {
				continue // it was current when it was listed, and the history did not keep it
			} else if readErr != nil {
				return readErr
			}
			value := parts.OneLine(operator.AsJSON(entry.Value))
			put([]byte(separator), unclosed(revision), []byte(`,"value":`), value, []byte("}"))
			separator = ",\n"
		}
		put([]byte("]"))
	}
	put([]byte("}\n"))
	return err
}

// unclosed encodes a struct without its last brace, so that members can be spliced in.
func unclosed[T any](v T) []byte {
	text := encode(v)
	return text[:len(text)-1]
}
