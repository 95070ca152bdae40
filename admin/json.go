package admin

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/wire"
)

func decode[T any](text []byte, into *T) error { return json.Unmarshal(text, into, parts.Tolerant) }

// encode returns v as JSON. It is given only this package's own types, which always encode, so a failure panics.
func encode[T any](v T) []byte {
	text, err := json.Marshal(v, parts.Tolerant)
	if err != nil {
		panic(fmt.Errorf("admin: encoding %T: %w", v, err))
	}
	return text
}

func checkJSON(what string, text jsontext.Value) error {
	if err := wire.CheckLetter(text); err != nil {
		return err
	}
	if checked := text.Clone(); !checked.IsValid() {
		return invalid("the %s is not valid JSON: %v", what, cmp.Or(checked.Format(), errors.New("it is empty")))
	}
	return nil
}
