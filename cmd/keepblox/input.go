package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// interruptibly runs read and returns early if ctx ends. No context can end a read of standard
// input, so the read is left running.
func interruptibly(ctx context.Context, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

var errUnconfirmed = errors.New("nothing was changed")

func (a *app) confirm(ctx context.Context, question string) error {
	if !isTerminal(a.stdin) {
		return fmt.Errorf("%w; pass --yes to go ahead, or --dry-run to see what would happen", errUnconfirmed)
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	return interruptibly(ctx, func() error {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
		answer = strings.ToLower(strings.TrimSpace(answer))
		if answer != "y" && answer != "yes" {
			return errUnconfirmed
		}
		return nil
	})
}

// argument returns the text itself, or the contents of @FILE, or standard input for "-".
func (a *app) argument(ctx context.Context, text string) ([]byte, error) {
	from := a.stdin
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	} else if text != "-" {
		return []byte(text), nil
	}
	const most = 1 << 20 // far over what a patch or a message may have
	var contents []byte
	err := interruptibly(ctx, func() (err error) {
		contents, err = io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), most))
		return err
	})
	if err != nil {
		return nil, err
	}
	return contents, nil
}
