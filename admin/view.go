package admin

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// view is a record as a reader sees it.
type view struct {
	commit.Found
	value   jsontext.Value // the stored bytes, or a new encoding if the record differs from them
	unsaved bool
}

// viewOf parses an entry. Parsing is most of the cost of a read, so the view keeps both the record and its text.
func viewOf(entry services.Entry) (view, error) {
	if entry.Version == "" {
		return view{}, nil
	}
	stored, err := wire.Parse(entry.Value)
	v := view{value: entry.Value}
	v.Record, v.Version, v.Entry = stored.Tagged(entry.UserIDs, entry.Attributes), entry.Version, entry
	tagsDiffer := len(v.UserIDs) != len(stored.UserIDs) || !bytes.Equal(v.Attributes, stored.Attributes)
	if err == nil && v.Exists() && tagsDiffer {
		v.value = v.Encode()
	}
	return v, err
}

// currentView is viewOf with the holder's unsaved play added, and with a trade in progress kept or undone.
func currentView(op *ops.Op, key services.Key, entry services.Entry) (view, error) {
	stored, err := viewOf(entry)
	if err != nil {
		return stored, err
	}
	found, err := offline.Current(op, key, stored.Found)
	if err == nil && found.Version != stored.Version {
		stored, err = viewOf(found.Entry)
	}
	v := view{found, stored.value, found.Meta.Own.Snap > stored.Meta.Own.Snap}
	if err != nil {
		v.value = found.Entry.Value
	} else if v.unsaved || stored.Meta.Own.Journal != nil {
		v.value = found.Encode()
	}
	return v, err
}
