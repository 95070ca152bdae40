package sim

import (
	"fmt"
	"strings"
	"unicode"
)

// Logf adds a line to the trace.
func (w *World) Logf(format string, args ...any) { w.log("-", format, args) }

// Logf adds a line to the trace, under the server's name.
func (s *Server) Logf(format string, args ...any) { s.world.log(s.Name(), format, args) }

func (w *World) log(who, format string, args []any) {
	if w.trace == nil {
		return
	}
	line := fmt.Sprintf("%10.4f  %-4s %s", w.Now().Seconds(), who, fmt.Sprintf(format, args...))
	fmt.Fprintln(w.trace, strings.Map(printable, line))
}

// printable keeps a key from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func (s *Server) logCall(c *call, event string, err error) {
	if s.world.trace == nil {
		return
	}
	words := []string{" ", c.op.String()}
	if c.key.Store != "" {
		words = append(words, c.key.String())
	} else if c.key.Name != "" {
		words = append(words, c.key.Name)
	}
	for _, key := range c.otherKeys {
		words = append(words, "and "+key.String())
	}
	if c.about != "" {
		words = append(words, "at "+c.about)
	}
	if c.cause != "" {
		words = append(words, "("+c.cause+")")
	}
	if c.bytes > 0 {
		words = append(words, fmt.Sprintf("%d B", c.bytes))
	}
	if err != nil {
		event += ": " + err.Error()
	}
	s.Logf("%s %s", strings.Join(words, " "), event)
}
