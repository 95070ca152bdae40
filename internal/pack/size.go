package pack

// Size is what compact JSON counts for against a back end's limit. With spaced set, that includes a
// space after each colon and comma outside its strings, which adds half at most.
func Size(text []byte, spaced bool) int {
	size := len(text)
	if !spaced {
		return size
	}
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ':' || c == ','):
			size++
		}
	}
	return size
}
