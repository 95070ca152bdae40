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
	var events []Event
	for q := (AuditQuery{Store: store, Key: key}); key != ""; {
		page, err := c.Audit(ctx, q)
		if err != nil {
			return err
		}
		events, q.Cursor = append(events, page.Items...), page.Next
		if page.Next == "" {
			break
		}
	}
	_, err := onKey(ctx, c, "export", store, key, func(op *ops.Op, key services.Key) (struct{}, error) {
		d := dossier{Store: key.Store, Key: key.Name, Audit: events}
		if err := d.gather(op, key); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, d.write(op, key, to)
	})
	return err
}

type dossier struct {
	Store     string         `json:"store"`
	Key       string         `json:"key"`
	Record    jsontext.Value `json:"record,omitzero"`
	Data      jsontext.Value `json:"data,omitzero"`
	Snapshots []snapshot     `json:"snapshots"`
	Archive   archive        `json:"archive"`
	Scores    []score        `json:"scores"`
	Trades    []string       `json:"trades"`
	Audit     []Event        `json:"audit"`
	versions  map[services.Key][]Revision
}

type snapshot struct {
	Server string         `json:"server"`
	Body   jsontext.Value `json:"body"`
}

func (d *dossier) gather(op *ops.Op, key services.Key) error {
	found, err := readVersion(op, key, Current)
	if profile, err := describe(key, found, err); err == nil {
		d.Record, d.Data = operator.AsJSON(profile.Record), profile.Data
	} else if !errors.Is(err, errs.ErrNotFound) {
		return err
	}
	d.Archive, err = readArchive(op, key)
	if err != nil {
		return err
	}
	d.Scores, err = scoresOf(op, key)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	trades, err := tradesOf(op, key)
	for _, trade := range trades {
		d.Trades = append(d.Trades, trade.key.Name) // the other parties are other people's data
	}
	if err != nil {
		return err
	}
	if err := d.gatherSnapshots(op, key); err != nil {
		return err
	}
	d.versions = map[services.Key][]Revision{}
	held := len(d.Record) + len(d.Snapshots) + len(d.Archive.Receipts) + len(d.Archive.Mail) + len(d.Scores) + len(d.Trades)
	for _, place := range []services.Key{key, quarantineKey(op, key)} {
		d.versions[place], err = allRevisions(op, place)
		if err != nil {
			return err
		}
		held += len(d.versions[place])
	}
	if held == 0 {
		return errs.ErrNotFound
	}
	return nil
}

func (d *dossier) gatherSnapshots(op *ops.Op, key services.Key) error {
	pulses, err := ops.Retry(op, services.Free, op.Backend.Beats.Servers)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil // the record has its holder's play in it
	}
	for _, pulse := range pulses {
		seen, err := op.ReadBeat(pulse.Server, key)
		if err != nil {
			return err
		}
		if seen.Snapshot != nil {
			d.Snapshots = append(d.Snapshots, snapshot{pulse.Server, operator.AsJSON(seen.Snapshot)})
		}
	}
	return err
}

// allRevisions gives the current version alone where there is no history.
func allRevisions(op *ops.Op, key services.Key) (all []Revision, err error) {
	if op.Backend.History == nil {
		entry, err := op.Get(key)
		if entry.Version != "" {
			all = []Revision{{Version: string(entry.Version), Bytes: len(entry.Value)}}
		}
		return all, err
	}
	for q := (Query{}); ; {
		page, err := revisions(op, key, q)
		all, q.Cursor = append(all, page.Items...), page.Next
		if err != nil || page.Next == "" {
			return all, err
		}
	}
}

// write holds one version at a time, as a month of them may not fit in memory.
func (d *dossier) write(op *ops.Op, key services.Key, to io.Writer) (err error) {
	put := func(pieces ...[]byte) {
		if err == nil {
			_, err = to.Write(slices.Concat(pieces...))
		}
	}
	put(unclosed(d))
	for i, place := range []services.Key{key, quarantineKey(op, key)} {
		put([]byte(`,"` + [...]string{"history", "quarantine"}[i] + `":[`))
		separator := "\n"
		for _, revision := range d.versions[place] {
			version := revision.Version
			if op.Backend.History == nil {
				version = Current
			}
			entry, readErr := readEntry(op, place, version)
			if errors.Is(readErr, ErrNoVersion) {
				continue // replaced within its hour since it was listed
			} else if readErr != nil {
				return readErr
			}
			put([]byte(separator), unclosed(revision), []byte(`,"value":`), parts.OneLine(operator.AsJSON(entry.Value)), []byte("}"))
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
