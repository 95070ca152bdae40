package sim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"github.com/keepblox-go/keepblox/services"
)

// Record is a stored value, read without any of the library's code so that a
// slip there cannot hide itself.
type Record struct {
	Raw       string // the whole value; empty for a missing key
	Data      string // the game's data, decompressed; empty unless it is a profile
	LoadCount int64
	Holder    string // the id of the server that holds the lock, if any
	Requester string // the id of the last server to ask for it, if any
	// LentTo is the token of the transaction to which the holder has lent the key, until that has used the loan.
	LentTo   string
	usedLoan string // that token afterwards
}

// Decode unmarshals the game's data.
func (r Record) Decode(into any) error {
	if r.Data == "" {
		return fmt.Errorf("the stored value is not a profile: %.80q", r.Raw)
	}
	return json.Unmarshal([]byte(r.Data), into)
}

// Direct is the services with no latency, charge, fault or ledger. Its calls
// never block, so they need no task.
func (w *World) Direct() *services.Backend {
	w.liveBeats()
	return w.storage
}

// Stored reads a key as it is now, without the snapshots in any beat.
func (w *World) Stored(store, key string) Record {
	entry, err := w.storage.Data.Get(instant, services.Key{Store: store, Name: key})
	w.fail(err)
	return parseRecord(entry.Value)
}

// Plant replaces a key's whole value with JSON, or removes the key if value is
// empty. The ledger does not check it, and forgets what was acknowledged there.
func (w *World) Plant(store, key, value string) {
	k := services.Key{Store: store, Name: key}
	w.Logf("plants %v", k)
	delete(w.ledger.acknowledged, k)
	entry, err := w.storage.Data.Get(instant, k)
	switch {
	case err != nil:
	case value != "":
		_, err = w.storage.Data.Put(instant, services.Write{Key: k, If: entry.Version, Value: []byte(value)})
	case entry.Version != "":
		err = w.storage.Data.Delete(instant, k, entry.Version)
	}
	w.fail(err)
}

// lenient accepts what other writers may have stored.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// parseRecord leaves a value that is not a profile with only Raw set.
func parseRecord(value []byte) Record {
	record := Record{Raw: string(value)}
	var stored struct {
		Data     jsontext.Value
		MetaData *struct {
			SessionLoadCount                float64
			ActiveSession, ForceLoadSession []any
			KeepBlox                        jsontext.Value
		}
	}
	if json.Unmarshal(value, &stored, lenient) != nil || stored.MetaData == nil {
		return record
	}
	record.Data = string(decompress(stored.Data))
	record.LoadCount = int64(stored.MetaData.SessionLoadCount)
	record.Holder = jobID(stored.MetaData.ActiveSession)
	record.Requester = jobID(stored.MetaData.ForceLoadSession)
	record.LentTo, record.usedLoan = loanIn(stored.MetaData.KeepBlox)
	return record
}

// loanIn returns the token of a loan that is open, or else of one that has been used.
func loanIn(own jsontext.Value) (open, used string) {
	var stored struct {
		Loan struct {
			Token string `json:"t"`
			Used  bool   `json:"used"`
		} `json:"loan"`
	}
	if !bytes.Contains(own, []byte(`"loan"`)) || json.Unmarshal(own, &stored, lenient) != nil {
		return "", ""
	}
	if stored.Loan.Used {
		return "", stored.Loan.Token
	}
	return stored.Loan.Token, ""
}

// jobID reads [PlaceId, JobId, ...].
func jobID(session []any) string {
	if len(session) < 2 {
		return ""
	}
	id, _ := session[1].(string)
	return id
}

var decompressor = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })

// decompress returns data itself unless it is a sound compressed wrapper.
func decompress(data []byte) []byte {
	var wrapper struct {
		Marker string `json:"__KeepBlox"`
		Buffer struct {
			Frame []byte `json:"base64"`
		} `json:"z"`
	}
	if !bytes.Contains(data, []byte(`"zstd1"`)) || json.Unmarshal(data, &wrapper) != nil || wrapper.Marker != "zstd1" {
		return data
	}
	decoder, err := decompressor()
	if err != nil {
		return data
	}
	plain, err := decoder.DecodeAll(wrapper.Buffer.Frame, nil)
	if err != nil {
		return data
	}
	return plain
}

// leaves maps the path of each scalar and empty table to its text, so that two
// spellings of one value give equal maps. Roblox writes [] for any empty table.
func leaves(data string) map[jsontext.Pointer]string {
	found := map[jsontext.Pointer]string{}
	decoder := jsontext.NewDecoder(bytes.NewBufferString(data), lenient)
	opened := false
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return found
		}
		if err != nil {
			return map[jsontext.Pointer]string{"": data}
		}
		kind := token.Kind()
		within, count := decoder.StackIndex(decoder.StackDepth())
		switch {
		case kind == '{' || kind == '[':
		case kind == '}' || kind == ']':
			if opened {
				found[decoder.StackPointer()] = "[]"
			}
		case within == '{' && count%2 == 1: // a member's name
		case kind == '0':
			found[decoder.StackPointer()] = canonicalNumber(token.String())
		case kind == '"':
			found[decoder.StackPointer()] = `"` + token.String()
		default:
			found[decoder.StackPointer()] = token.String()
		}
		opened = kind == '{' || kind == '['
	}
}

// canonicalNumber keeps every digit of an integer.
func canonicalNumber(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	number, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	return strconv.FormatFloat(number, 'f', -1, 64)
}
