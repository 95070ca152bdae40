package opencloud

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const userPrefix = "users/"

// content is what a write sends. Roblox erases whichever part is left out.
type content struct {
	Value      jsontext.Value `json:"value"`
	Users      []string       `json:"users"`
	Attributes jsontext.Value `json:"attributes"`
	Etag       string         `json:"etag,omitempty"`
}

// resource is an entry as Roblox describes it.
type resource struct {
	content
	ID       string    `json:"id"`
	Revision string    `json:"revisionId"`
	Written  time.Time `json:"revisionCreateTime"`
	State    string    `json:"state"`
}

func (r resource) deleted() bool { return r.State == "DELETED" }

func (r resource) version() services.Version { return versionOf(r.Revision, r.Etag) }

func (r resource) entry(now time.Time) (services.Entry, error) {
	if r.deleted() {
		return services.Entry{}, nil
	}
	if r.version() == "" || len(r.Value) == 0 {
		return services.Entry{}, errors.New("opencloud: the answer is not an entry: it lacks a value or a version")
	}
	value, err := respelled(r.Value)
	entry := services.Entry{Value: value, Version: r.version()}
	if err == nil && r.Attributes.Kind() == '{' {
		entry.Attributes, err = respelled(r.Attributes)
		if string(entry.Attributes) == "{}" {
			entry.Attributes = nil
		}
	}
	if err != nil {
		return services.Entry{}, err
	}
	if !r.Written.IsZero() {
		entry.Age = rules.Age(r.Written, now)
	}
	for _, user := range r.Users {
		id, err := strconv.ParseInt(strings.TrimPrefix(user, userPrefix), 10, 64)
		if err != nil {
			return services.Entry{}, fmt.Errorf("opencloud: the entry's user id cannot be read: %w", err)
		}
		entry.UserIDs = append(entry.UserIDs, id)
	}
	return entry, nil
}

// respelled writes each number, which on Roblox is a float64, in its shortest
// form. So 5.0 and 5e0 are 5, and whatever was read can be written back.
func respelled(value jsontext.Value) ([]byte, error) {
	if err := value.Format(jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true)); err != nil {
		return nil, fmt.Errorf("opencloud: the value cannot be read: %w", err)
	}
	return value, nil
}

func contentOf(w services.Write) (content, error) {
	c := content{Value: w.Value, Attributes: w.Attributes}
	if len(c.Attributes) == 0 {
		c.Attributes = jsontext.Value("{}")
	}
	for _, id := range w.UserIDs {
		c.Users = append(c.Users, userPrefix+strconv.FormatInt(id, 10))
	}
	if limit := services.RobloxTraits().ValueBytes; len(w.Value) > limit {
		return c, refuse("the value has %d bytes and the limit is %d", len(w.Value), limit)
	}
	return c, cmp.Or(checkNumbers("value", c.Value), checkNumbers("attributes", c.Attributes))
}

func (c content) encode() ([]byte, error) {
	body, err := json.Marshal(c)
	if err != nil {
		return nil, refuse("the value cannot be sent: %w", err)
	}
	return body, nil
}

// checkNumbers refuses an integer that would not read back with the same digits.
func checkNumbers(what string, text []byte) error {
	const alwaysExact = 15 // digits
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) && len(text) > 0 {
			return nil
		}
		if err != nil {
			return refuse("the %s is not valid JSON: %w", what, err)
		}
		if token.Kind() != '0' {
			continue
		}
		digits := token.String()
		if len(digits) <= alwaysExact || strings.ContainsAny(digits, ".eE") {
			continue
		}
		if f, _ := strconv.ParseFloat(digits, 64); strconv.FormatFloat(f, 'f', -1, 64) != digits {
			return rounded(digits, fmt.Sprintf("%.300q in the %s", decoder.StackPointer(), what))
		}
	}
}

// rounded is the error for an integer that Roblox would round. That is a limit of this back end
// alone, so it matches ErrUnsupported as well as ErrRefused.
func rounded(digits, where string) error {
	return refuse("%w: Roblox would round the integer %.40s at %s; keep it within 2^53, or store it as a string",
		errors.ErrUnsupported, digits, where)
}
