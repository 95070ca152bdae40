package pack

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// frame compresses as the original does: at level 3, in one piece.
func frame(content []byte) []byte {
	enc, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	mustWork(err)
	return enc.EncodeAll(content, nil)
}

func wrapped(field string, content []byte) []byte {
	return fmt.Appendf(nil, `{ "z": {%q: %q, "t": "buffer"}, "__KeepBlox": "zstd1" }`,
		field, base64.StdEncoding.EncodeToString(content))
}

func TestCompressedDataExpandsToItself(t *testing.T) {
	for _, items := range []int{0, 10, 100_000} {
		data := []byte("[" + strings.Repeat(`"an item",`, items) + "1]")
		pauses := 0
		packed := Compress(data, func() { pauses++ })
		if !bytes.HasPrefix(packed, []byte(`{"__KeepBlox":"zstd1","z":{"m":null,"t":"buffer","base64":"KLUv/`)) {
			t.Fatalf("the wrapper is %.80s", packed)
		}
		if got, err := Expand(packed); err != nil || !bytes.Equal(got, data) || !Packed(packed) {
			t.Errorf("%d items: %v", items, err)
		}
		if pauses < len(data)/sliceBytes || !bytes.Equal(packed, Compress(data, nil)) ||
			len(packed) > 120+len(data)/10 {
			t.Errorf("%d items: %d pauses, %d bytes", items, pauses, len(packed))
		}
	}
}

func TestBothKindsOfBufferAreRead(t *testing.T) {
	data := []byte(`{"coins":5}`)
	for _, packed := range [][]byte{wrapped("base64", frame(data)), wrapped("zbase64", frame(frame(data)))} {
		if got, err := Expand(packed); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%s gave %s, %v", packed, got, err)
		}
	}
}

func TestPlainDataIsLeftAlone(t *testing.T) {
	for _, data := range []string{
		``, `[]`, `"zstd1"`, `{"name":"zstd1"}`, `{"__KeepBlox":"zstd1"}`, `{"__KeepBlox":"zstd1","z":"AA=="}`,
		`{"__KeepBlox":"zstd12","z":{"t":"buffer","base64":""}}`,
		`{"a":{"__KeepBlox":"zstd1","z":{"t":"buffer","base64":""}}}`,
	} {
		if got, err := Expand([]byte(data)); err != nil || string(got) != data || Packed([]byte(data)) {
			t.Errorf("%s gave %s, %v", data, got, err)
		}
	}
}

func TestDamagedDataIsRefused(t *testing.T) {
	good := frame([]byte(`{"coins":5}`))
	huge, err := (&zstd.Header{WindowSize: 1 << 20, FrameContentSize: MaxExpanded + 1}).AppendTo(nil)
	mustWork(err)
	for want, data := range map[string][]byte{
		"damaged Zstandard": wrapped("base64", good[:len(good)-2]),
		"not valid JSON":    wrapped("base64", frame([]byte(`{"coins":`))),
		"needs one of":      wrapped("hex", good),
		"damaged buffer":    []byte(`{"__KeepBlox":"zstd1","z":{"t":"buffer","base64":"!"}}`),
		"beyond the limit":  wrapped("base64", huge),
	} {
		if _, err := Expand(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBufferKeepsToItsLimit(t *testing.T) {
	zipped := base64.StdEncoding.EncodeToString(frame(make([]byte, 100)))
	object := fmt.Appendf(nil, `{"t":"buffer","zbase64":%q}`, zipped)
	if b, err := ReadBuffer(object, 100); err != nil || len(b) != 100 {
		t.Errorf("got %d bytes, %v", len(b), err)
	}
	if _, err := ReadBuffer(object, 99); err == nil {
		t.Error("the limit was passed")
	}
}

func TestManySmallFramesKeepToTheLimit(t *testing.T) {
	frames := bytes.Repeat(frame(make([]byte, 1<<18)), 100_000)
	if _, err := decompress(frames, 1<<20); err == nil || !strings.Contains(err.Error(), "beyond the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add(Compress([]byte(`[1]`), nil))
	f.Add(frame([]byte(`[1]`)))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, wrapped("base64", input), wrapped("zbase64", input)} {
			got, err := Expand(data)
			if !Packed(data) && (err != nil || !bytes.Equal(got, data)) {
				t.Fatalf("plain data gave %q, %v", got, err)
			}
			if Packed(data) && err == nil && !jsontext.Value(got).IsValid() {
				t.Fatalf("got %q", got)
			}
		}
	})
}
