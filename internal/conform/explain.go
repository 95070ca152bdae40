package conform

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// explain names a fault's path, what is wrong there, and what the place takes.
func (t *Type) explain(f fault) string {
	schema := t.lookUp(f.schema)
	var wrong string
	switch f.flaw {
	case unknownField:
		fields, _ := schema["properties"].(map[string]any)
		return fmt.Sprintf("%.200q is not a field of the game's type, whose fields there are: %.400s",
			f.path, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
	case badName:
		wrong = "would be a key of its map"
	case absent:
		wrong = "would be absent"
	case tooLong, tooShort:
		wrong = fmt.Sprintf("would be a list of %d", f.length)
	case brokenRule:
		wrong = "would have fields that do not go together"
	default:
		wrong = fmt.Sprintf("would be %.80s", f.value)
	}
	text := fmt.Sprintf("%.200q %s, where the game's type takes %.400s", f.path, wrong, t.takes(schema))
	if f.detail != nil {
		text += fmt.Sprintf(" (%v)", f.detail)
	}
	return text
}

var typeNames = map[string]string{
	"null": "null", "boolean": "true or false", "string": "a string", "number": "a number",
	"integer": "a whole number", "array": "a list", "object": "an object",
}

// takes says in words what a schema accepts.
func (t *Type) takes(schema map[string]any) string {
	if description, ok := schema["description"].(string); ok {
		return description
	}
	if address, ok := schema["$ref"].(string); ok {
		return t.takes(t.lookUp(address))
	}
	if choices, ok := schema["anyOf"].([]any); ok {
		var words []string
		for _, choice := range slices.Backward(choices) { // null comes first in a schema
			choice, _ := choice.(map[string]any)
			words = append(words, t.takes(choice))
		}
		return strings.Join(words, ", or ")
	}
	if length, ok := schema["minItems"]; ok {
		return fmt.Sprintf("a list of %v", length)
	}
	if value, ok := schema["const"]; ok {
		return string(textOf(value))
	}
	name, _ := schema["type"].(string)
	if names, ok := schema["type"].([]any); ok && len(names) > 0 {
		name, _ = names[0].(string) // the others are Roblox's spellings
	}
	if words, ok := typeNames[name]; ok {
		return words
	}
	return "another value"
}

// lookUp returns the schema at an address, or nil.
func (t *Type) lookUp(address string) map[string]any {
	_, fragment, _ := strings.Cut(address, "#")
	pointer, _ := url.PathUnescape(fragment) // the validator has read or written it
	value := t.document
	for token := range jsontext.Pointer(pointer).Tokens() {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[token]
		case []any:
			i, _ := strconv.Atoi(token) // likewise
			value = parent[i]
		}
	}
	schema, _ := value.(map[string]any)
	return schema
}

// fragmentOf returns some tokens as they continue a schema's address.
func fragmentOf(tokens ...string) string {
	var pointer jsontext.Pointer
	for _, token := range tokens {
		pointer = pointer.AppendToken(token)
	}
	return url.PathEscape(string(pointer))
}
