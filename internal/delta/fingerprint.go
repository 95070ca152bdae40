package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// canon builds the canonical text that is hashed.
type canon struct {
	outline  outline.Outline
	text     []byte
	members  []named // a stack: the members of each object being written
	repeated bool    // some object has a name twice
}

type named struct {
	name  []byte
	value outline.Value
}

var canons = sync.Pool{New: func() any { return new(canon) }}

// Fingerprint names the meaning of data in 16 hex digits, exactly as the
// original does. Order, spelling, null members and the kind of an empty table
// do not count, nor do a number's digits past the 14th. It calls pause, which
// may be nil, after about every 0.2 ms of work.
func Fingerprint(data []byte, pause func()) (string, error) {
	c := canons.Get().(*canon)
	c.outline.Pause = pause
	defer func() {
		c.outline.Forget()
		canons.Put(c)
	}()
	// Sorting finds repeated names more cheaply than the decoder does.
	root, err := c.outline.Read(data, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return "", fmt.Errorf("the data is not valid JSON: %w", err)
	}
	if likely := len(data) + len(data)/4; cap(c.text) < likely {
		c.text = make([]byte, 0, likely)
	}
	c.text, c.repeated = c.text[:0], false
	c.value(root)
	if c.repeated {
		return "", errors.New("the data is not valid JSON: an object repeats a name")
	}

	a, b := uint32(len(c.text)), uint32(0x9E3779B9)
	c.text = append(c.text, 0, 0, 0)
	for block := range slices.Chunk(c.text, 128) {
		c.outline.Step()
		for ; len(block) >= 4; block = block[4:] {
			word := binary.LittleEndian.Uint32(block)
			a, b = a*31+word, (b^word)*1000003
		}
	}
	return fmt.Sprintf("%08x%08x", a, b), nil
}

func (c *canon) value(v outline.Value) {
	c.outline.Step()
	switch v.Kind() {
	case '{':
		c.object(v)
	case '[':
		c.text = append(c.text, '{')
		for i, item := range v.Items() {
			if item.Kind() != 'n' {
				c.text = strconv.AppendInt(append(c.text, 'n'), int64(i+1), 10)
				c.value(item)
			}
		}
		c.text = append(c.text, '}')
	case '"':
		c.string(v.Unquoted())
	case 't', 'f':
		c.text = append(c.text, v.Text()...)
	case 'n':
	default:
		c.text = appendNumber(append(c.text, 'n'), v.Text())
	}
}

func (c *canon) object(v outline.Value) {
	base, count := len(c.members), 0
	for range v.Members() {
		c.outline.Step()
		count++
	}
	if base+count > cap(c.members) {
		// Growing by append would copy without a pause. The objects around this
		// one keep the old memory.
		c.members = make([]named, base, 2*base+count+64)
	}
	for name, member := range v.Members() {
		c.outline.Step()
		c.members = append(c.members, named{name.Unquoted(), member})
	}
	members := c.members[base:]
	slices.SortFunc(members, func(a, b named) int {
		c.outline.Step()
		return bytes.Compare(a.name, b.name)
	})
	c.text = append(c.text, '{')
	for i, m := range members {
		if i > 0 && bytes.Equal(m.name, members[i-1].name) {
			c.repeated = true
		}
		if m.value.Kind() != 'n' {
			c.string(m.name)
			c.value(m.value)
		}
	}
	c.text = append(c.text, '}')
	clear(c.members[base:])
	c.members = c.members[:base]
}

func (c *canon) string(s []byte) {
	c.text = strconv.AppendInt(append(c.text, 's'), int64(len(s)), 10)
	c.text = append(append(c.text, ':'), s...)
}

// appendNumber writes a JSON number as C's %.14g does.
func appendNumber(out, number []byte) []byte {
	if isCanonical(number) {
		return append(out, number...)
	}
	f, _ := strconv.ParseFloat(string(number), 64) // out of range is an infinity, as in C
	switch {
	case f == 0:
		return append(out, '0')
	case math.IsInf(f, 1):
		return append(out, "inf"...)
	case math.IsInf(f, -1):
		return append(out, "-inf"...)
	}
	return strconv.AppendFloat(out, f, 'g', 14, 64)
}

// isCanonical recognises most numbers that %.14g would leave as they are.
func isCanonical(number []byte) bool {
	if len(number) > 14 || number[0] == '-' {
		return false
	}
	for i, c := range number {
		if c > '9' || c == '.' && (number[len(number)-1] == '0' || bytes.HasPrefix(number[i:], []byte(".0000"))) {
			return false
		}
	}
	return true
}
