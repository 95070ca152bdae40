package importers

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

var errNotTable = errors.New("the data is not an object or a list; Options.Convert can make it one")

// DocumentService imports its documents, each at its dataSchemaVersion. A lock
// holds for 10 minutes.
func DocumentService(o Options) keepblox.Importer {
	return library{name: "DocumentService", lockAge: 10 * time.Minute, unwrap: documentService}.importer(o)
}

func documentService(entry services.Entry, now time.Time) (contents, error) {
	var document struct {
		Data     jsontext.Value `json:"data"`
		Schema   *float64       `json:"documentServiceSchemaVersion"` // of the wrapper, not of the data
		Version  *float64       `json:"dataSchemaVersion"`
		Locked   bool           `json:"isLocked"`
		LockedAt *float64       `json:"lockTimestamp"`
	}
	if err := json.Unmarshal(entry.Value, &document); err != nil {
		return contents{}, err
	}
	if document.Schema == nil || !present(document.Data) {
		return contents{}, errors.New("it lacks data or documentServiceSchemaVersion")
	}
	version, err := migrationCount("dataSchemaVersion", document.Version)
	if err != nil {
		return contents{}, err
	}
	lockAge := since(document.LockedAt, now)
	return contents{data: document.Data, version: version, locked: document.Locked, lockAge: lockAge}, nil
}

// Lapis imports its documents, each at its migrationVersion. A lock holds for
// 30 minutes from the key's last write.
func Lapis(o Options) keepblox.Importer {
	return library{name: "Lapis", lockAge: 30 * time.Minute, unwrap: lapis}.importer(o)
}

func lapis(entry services.Entry, _ time.Time) (contents, error) {
	var document struct {
		Data      jsontext.Value `json:"data"`
		Migration *float64       `json:"migrationVersion"`
		Lock      jsontext.Value `json:"lockId"`
	}
	if err := json.Unmarshal(entry.Value, &document); err != nil {
		return contents{}, err
	}
	if document.Migration == nil || !present(document.Data) {
		return contents{}, errors.New("it lacks data or migrationVersion")
	}
	version, err := migrationCount("migrationVersion", document.Migration)
	if err != nil {
		return contents{}, err
	}
	return contents{data: document.Data, version: version, locked: present(document.Lock), lockAge: entry.Age}, nil
}

// migrationCount checks a stored version. It takes a float because Open Cloud may spell a whole number as one.
func migrationCount(field string, stored *float64) (int, error) {
	if stored == nil {
		return 0, fmt.Errorf("it lacks %s", field)
	}
	count := *stored
	if count < 0 || count > math.MaxInt32 || count != math.Trunc(count) {
		return 0, fmt.Errorf("its %s is %v, which cannot be a number of migrations", field, count)
	}
	return int(count), nil
}

// DataKeep imports its keeps. A lock holds for 10 minutes. Global updates cannot
// be imported; see Options.DropUpdates.
func DataKeep(o Options) keepblox.Importer {
	return library{name: "DataKeep", lockAge: 10 * time.Minute, unwrap: dataKeep}.importer(o)
}

func dataKeep(entry services.Entry, now time.Time) (contents, error) {
	var keep struct {
		Data     jsontext.Value `json:"Data"`
		Metadata jsontext.Value `json:"Metadata"`
		UserIDs  []float64      `json:"UserIds"`
		Queue    jsontext.Value `json:"GlobalUpdates"`
	}
	var queue struct {
		Updates jsontext.Value `json:"Updates"`
	}
	var lock struct {
		Session jsontext.Value `json:"ActiveSession"`
		Updated *float64       `json:"LastUpdate"`
	}
	err := json.Unmarshal(entry.Value, &keep)
	if err == nil && keep.Metadata.Kind() == '{' {
		err = json.Unmarshal(keep.Metadata, &lock)
	}
	if err == nil && keep.Queue.Kind() == '{' {
		err = json.Unmarshal(keep.Queue, &queue)
	}
	if err != nil {
		return contents{}, err
	}
	if !wire.IsTable(keep.Data) || !wire.IsTable(keep.Metadata) {
		return contents{}, errors.New("it lacks Data or Metadata")
	}
	old := contents{data: keep.Data, locked: present(lock.Session), lockAge: since(lock.Updated, now)}
	old.updates = present(queue.Updates) && len(bytes.Trim(queue.Updates, "[]{} \t\r\n")) > 0
	for _, id := range keep.UserIDs {
		old.userIDs = append(old.userIDs, int64(id))
	}
	return old, nil
}

// Plain imports values that the game stored as they are. They have no lock, so
// every old server must be gone first.
func Plain(o Options) keepblox.Importer { return library{name: "Plain", unwrap: plain}.importer(o) }

func plain(entry services.Entry, _ time.Time) (contents, error) {
	var record struct {
		Meta jsontext.Value `json:"MetaData"`
		Mail jsontext.Value `json:"GlobalUpdates"`
	}
	// Taking a record for data would bury the player's data inside it, and ignore its lock.
	if json.Unmarshal(entry.Value, &record) == nil && present(record.Meta) && present(record.Mail) {
		return contents{}, errors.New("it is a profile's record, whole or damaged, and not plain data")
	}
	return contents{data: entry.Value}, nil
}

// Suphi imports what Suphi's DataStore Module stored. Its lock cannot be seen,
// so every old server must be gone first. If the game used the module's
// compression, decode must undo it, given the value and the key's metadata as
// JSON; else it may be nil.
func Suphi(o Options, decode func(value, metadata []byte) ([]byte, error)) keepblox.Importer {
	return library{name: "Suphi", unwrap: func(entry services.Entry, now time.Time) (old contents, err error) {
		old, err = plain(entry, now)
		if err != nil || decode == nil {
			return old, err
		}
		old.data, err = decode(old.data.Clone(), jsontext.Value(entry.Attributes).Clone())
		if err != nil {
			return old, fmt.Errorf("decode: %w", err)
		}
		return old, nil
	}}.importer(o)
}

func present(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// since is the age of a Unix time. A lock without one is abandoned.
func since(seconds *float64, now time.Time) time.Duration {
	if seconds == nil {
		return math.MaxInt64
	}
	const farthest = 1 << 40 // keeps the conversion defined
	return now.Sub(time.Unix(int64(max(-farthest, min(*seconds, farthest))), 0))
}
