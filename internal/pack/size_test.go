package pack_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/pack"
)

func TestSizeCountsTheSpacesThatAnEncoderWouldAdd(t *testing.T) {
	for _, text := range []string{`{}`, `[1,2,3]`, `{"a":{"b":[[],[]]},"c":1}`, `{"a:,":"\",:","\\":[",\\",1]}`} {
		spaced := jsontext.Value(text)
		if err := spaced.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)); err != nil {
			t.Fatal(err)
		}
		if got := pack.Size([]byte(text), true); got != len(spaced) {
			t.Errorf("%s counts for %d bytes, and %s has %d", text, got, spaced, len(spaced))
		}
		if got := pack.Size([]byte(text), false); got != len(text) {
			t.Errorf("without spaces, %s counts for %d bytes", text, got)
		}
	}
}
