package admin

import (
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/wire"
)

// maxLine is the most bytes in one line of an export or an import.
const maxLine = 32 << 20

// line is one key in an export, an import, a copy or a job: its line of JSON, and what became of it.
type line struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	// Foreign marks a value that is known not to be a record.
	Foreign bool             `json:"foreign,omitzero"`
	Archive operator.Archive `json:"archive,omitzero"`

	record    wire.Record
	unchanged bool
	skipped   error
}

// appendTo appends the line as JSON. The value has been checked already and an encoder would scan it again, so the
// line is put together by hand.
func (l *line) appendTo(text []byte) []byte {
	text, _ = jsontext.AppendQuote(append(text, `{"key":`...), l.Key) // names are valid UTF-8
	text = append(append(text, `,"value":`...), parts.OneLine(l.Value)...)
	if l.Foreign {
		text = append(text, `,"foreign":true`...)
	}
	if len(l.Archive.Receipts)+len(l.Archive.Mail) > 0 {
		text = append(append(text, `,"archive":`...), encode(l.Archive)...)
	}
	return append(text, "}\n"...)
}

const lineForm = `each line must be {"key": "NAME", "value": RECORD}`

func (l *line) parse(text []byte, limits sizeLimits) error {
	if err := json.Unmarshal(text, l, json.RejectUnknownMembers(true)); err != nil {
		return invalid("%s (%.300s)", lineForm, err.Error())
	}
	if l.Key == "" || l.Value == nil {
		return invalid("it has no key or no value; %s", lineForm)
	}
	record, err := wire.Parse(l.Value)
	if err != nil && !l.Foreign {
		return fmt.Errorf("%w; the value must be the whole record, with Data, MetaData and GlobalUpdates", err)
	}
	l.record, l.Foreign = record, err != nil
	return l.fits(limits)
}

// sizeLimits are the traits that decide whether a line fits a back end.
type sizeLimits struct{ key, value, userIDs, attributes int }

func (c *Client) limits() sizeLimits {
	t := c.traits()
	return sizeLimits{t.KeyBytes, t.ValueBytes, t.UserIDs, t.AttributeBytes}
}

func (l *line) fits(limits sizeLimits) error {
	r := l.record
	for _, size := range []struct {
		what        string
		size, limit int
	}{
		{"bytes of Data", len(r.Data), wire.MaxData},
		{"bytes", len(l.Value), limits.value},
		{"user ids", len(r.UserIDs), limits.userIDs},
		{"bytes of RobloxMetaData", len(r.KeyAttributes()), limits.attributes},
	} {
		if size.limit > 0 && size.size > size.limit {
			return fmt.Errorf("%w: the record has %d %s, over the limit of %d",
				errs.ErrTooLarge, size.size, size.what, size.limit)
		}
	}
	if r.Meta.Count < 0 || r.Meta.Count > math.MaxInt64/2 {
		return invalid("SessionLoadCount is %d", r.Meta.Count)
	}
	return names.Check("key", l.Key, limits.key)
}
