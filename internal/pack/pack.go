// Package pack reads and writes the compressed form of a profile's data. Records must be JSON, so that form is
// an object which holds a Zstandard frame in a Roblox buffer, Roblox's JSON spelling of bytes.
//
// Expand gives back exactly the JSON that Compress was given. Stored data may be damaged, so Expand refuses a
// frame that holds more than MaxExpanded bytes or is not JSON. The form is recognised by its shape alone, so the
// caller must not store plain data for which Packed is true.
package pack

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
)

// MaxExpanded is the most JSON, in bytes, that compressed data may hold.
const MaxExpanded = 64 << 20

const (
	marker = "zstd1"
	// sliceBytes is what Compress takes between pauses: about 0.2 ms of work.
	sliceBytes = 32 << 10
)

// With a concurrency of one, an encoder works on its caller's goroutine.
var encoders = sync.Pool{New: func() any {
	enc, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	mustWork(err)
	return enc
}}

// Growing a large buffer takes milliseconds, with no chance to pause, so the buffers for frames are reused.
var frames = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// mustWork guards calls that fail only on a wrong constant or a failing writer.
func mustWork(err error) {
	if err != nil {
		panic("pack: " + err.Error())
	}
}

// Compress returns the JSON wrapper that holds data as one Zstandard frame. It
// calls pause, which may be nil, between slices of the work.
func Compress(data []byte, pause func()) []byte {
	if pause == nil {
		pause = func() {}
	}
	frame := frames.Get().(*bytes.Buffer)
	defer frames.Put(frame)
	frame.Reset()
	enc := encoders.Get().(*zstd.Encoder)
	// A frame that states its size lets a reader allocate once, or refuse at once.
	enc.ResetContentSize(frame, int64(len(data)))
	for slice := range slices.Chunk(data, sliceBytes) {
		_, err := enc.Write(slice)
		mustWork(err)
		if len(slice) == sliceBytes {
			pause()
		}
	}
	mustWork(enc.Close())
	enc.Reset(nil)
	encoders.Put(enc)

	out := make([]byte, 0, 80+frame.Len()*4/3)
	out = append(out, `{"__KeepBlox":"`+marker+`","z":`...)
	return append(AppendBuffer(out, frame.Bytes(), pause), '}')
}

// Packed reports whether data is in the compressed form.
func Packed(data []byte) bool {
	_, ok := unwrap(data)
	return ok
}

func unwrap(data []byte) (buffer, bool) {
	if !bytes.Contains(data, []byte(marker)) {
		return buffer{}, false
	}
	var wrapper struct {
		Marker string `json:"__KeepBlox"`
		Z      buffer `json:"z"`
	}
	err := json.Unmarshal(data, &wrapper)
	return wrapper.Z, err == nil && wrapper.Marker == marker && wrapper.Z.Type == "buffer"
}

// Expand returns the JSON that compressed data holds. It returns any other
// data as it is.
func Expand(data []byte) ([]byte, error) {
	z, ok := unwrap(data)
	if !ok {
		return data, nil
	}
	plain, err := z.bytes(MaxExpanded)
	if err == nil {
		plain, err = decompress(plain, MaxExpanded)
	}
	if err != nil {
		return nil, fmt.Errorf("compressed data: %w", err)
	}
	if !jsontext.Value(plain).IsValid() {
		return nil, errors.New("compressed data: its content is not valid JSON")
	}
	return plain, nil
}

func decompress(frame []byte, limit int) ([]byte, error) {
	// The library counts a frame's window against the limit, even for little data.
	const usualWindow = 8 << 20
	dec, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderMaxMemory(uint64(max(limit, usualWindow))))
	mustWork(err)
	defer dec.Close()
	plain, err := dec.DecodeAll(frame, []byte{})
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(plain) > limit {
		return nil, fmt.Errorf("it expands beyond the limit of %d bytes", MaxExpanded)
	}
	if err != nil {
		return nil, fmt.Errorf("damaged Zstandard frame: %w", err)
	}
	return plain, nil
}
