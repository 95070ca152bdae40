package pack

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// buffer is how Roblox writes bytes in JSON.
type buffer struct {
	Type    string  `json:"t"`
	Base64  *string `json:"base64"`
	ZBase64 *string `json:"zbase64"` // compressed by the engine
}

// AppendBuffer appends b as a Roblox buffer. It calls pause between slices of
// the work.
func AppendBuffer(dst, b []byte, pause func()) []byte {
	const slice = 3 * (64 << 10) // a multiple of 3 needs no padding
	dst = append(dst, `{"m":null,"t":"buffer","base64":"`...)
	for part := range slices.Chunk(b, slice) {
		dst = base64.StdEncoding.AppendEncode(dst, part)
		if len(part) == slice {
			pause()
		}
	}
	return append(dst, `"}`...)
}

// ReadBuffer returns the bytes of a Roblox buffer. A compressed one may expand
// to limit bytes: what the caller has left of [MaxExpanded].
func ReadBuffer(object []byte, limit int) ([]byte, error) {
	var b buffer
	if json.Unmarshal(object, &b) != nil || b.Type != "buffer" {
		return nil, errors.New("the object is not a buffer")
	}
	return b.bytes(limit)
}

func (b buffer) bytes(limit int) ([]byte, error) {
	if (b.Base64 == nil) == (b.ZBase64 == nil) {
		return nil, errors.New("a buffer needs one of base64 and zbase64")
	}
	content, err := base64.StdEncoding.DecodeString(*cmp.Or(b.Base64, b.ZBase64))
	if err != nil {
		return nil, fmt.Errorf("damaged buffer: %w", err)
	}
	if b.ZBase64 != nil {
		return decompress(content, limit)
	}
	return content, nil
}
