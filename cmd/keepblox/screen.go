package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-isatty"
)

// screen is a writer that keeps stored text from controlling a terminal. It writes control
// characters as \uXXXX, which inside a JSON string means the same. Each Write must hold whole
// characters.
type screen struct {
	mu sync.Mutex
	to io.Writer
}

func (s *screen) Write(text []byte) (int, error) {
	var escaped []byte
	start := 0
	for i := 0; i < len(text); {
		if b := text[i]; b-' ' < 0x7f-' ' || b == '\n' || b == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		if controls(r) || r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(append(escaped, text[start:i-size]...), `\u%04x`, r)
			start = i
		}
	}
	if start > 0 {
		return len(text), s.raw(append(escaped, text[start:]...))
	}
	return len(text), s.raw(text)
}

func (s *screen) raw(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.to.Write(text)
	return err
}

func controls(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func isTerminal[S any](stream S) bool {
	file, ok := any(stream).(*os.File)
	return ok && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd()))
}
