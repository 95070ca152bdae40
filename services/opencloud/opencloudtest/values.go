package opencloudtest

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// respelled passes a value through what protobuf's Value can hold: members lose
// their order, and every number becomes a float64.
func (s *Server) respelled(value jsontext.Value) jsontext.Value {
	var tree any
	if err := json.Unmarshal(value, &tree); err != nil {
		panic(err)
	}
	spell := json.MarshalFunc(func(f float64) ([]byte, error) {
		switch {
		case s.variants.Exponents:
			return strconv.AppendFloat(nil, f, 'E', -1, 64), nil
		case s.variants.Decimals && f == math.Trunc(f):
			return strconv.AppendFloat(nil, f, 'f', 1, 64), nil
		}
		return json.Marshal(f)
	})
	text, err := json.Marshal(tree, json.WithMarshalers(spell), json.Deterministic(true), jsontext.EscapeForHTML(true))
	if err != nil {
		panic(err)
	}
	return text
}

func spacedSize(value jsontext.Value) int {
	spaced := value.Clone()
	if err := spaced.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)); err != nil {
		return len(value)
	}
	return len(spaced)
}

func depth(value jsontext.Value) (deepest int) {
	decoder := jsontext.NewDecoder(bytes.NewReader(value))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return deepest
		}
		deepest = max(deepest, decoder.StackDepth())
	}
}
