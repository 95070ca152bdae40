package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin"
)

// buffered runs fn on a buffered standard output.
func (a *app) buffered(fn func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(a.stdout.to, 1<<18)
	err := fn(&screen{to: buffer})
	return cmp.Or(err, buffer.Flush())
}

// cell quotes text that could pass for another row or column.
func cell(text string) string {
	if strings.ContainsFunc(text, controls) || strings.HasPrefix(text, `"`) {
		return strconv.Quote(text)
	}
	return text
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func printJSON[T any](to io.Writer, v T, options ...json.Options) error {
	text, err := json.Marshal(v, lenient, json.JoinOptions(options...))
	if err == nil {
		_, err = to.Write(append(text, '\n'))
	}
	return err
}

// report prints a result as JSON for scripts, or as a sentence.
func report[T any](a *app, result T, format string, args ...any) error {
	if a.json {
		return printJSON(a.stdout, result)
	}
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	return err
}

// table prints what fill adds: as JSON Lines, or in columns under a tab-separated heading.
func table[T any](a *app, heading string, cells func(T) []string, fill func(add func(...T) error) error) error {
	const rowsAligned = 10_000 // bounds the memory that aligning takes
	rows := 0
	return a.buffered(func(out io.Writer) error {
		columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		add := func(item T) error {
			if a.json {
				return printJSON(out, item)
			}
			rows++
			if rows == 1 {
				fmt.Fprintln(columns, heading)
			}
			row := cells(item)
			for i := range row {
				row[i] = cmp.Or(cell(row[i]), "-")
			}
			if _, err := fmt.Fprintln(columns, strings.Join(row, "\t")); err != nil || rows%rowsAligned > 0 {
				return err
			}
			return columns.Flush()
		}
		err := fill(func(items ...T) (err error) {
			for _, item := range items {
				err = cmp.Or(err, add(item))
			}
			return err
		})
		if err == nil && rows == 0 && !a.json {
			fmt.Fprintln(a.stderr, "None.")
		}
		return cmp.Or(err, columns.Flush())
	})
}

// allOf is a fill for table that adds items which have already been read.
func allOf[T any](items []T) func(add func(...T) error) error {
	return func(add func(...T) error) error { return add(items...) }
}

// pages visits up to limit items of a paged list, or all for zero.
func pages[T any](limit int, visit func(...T) error, read func(cursor string) (admin.Page[T], error)) error {
	for cursor, seen := "", 0; ; {
		page, err := read(cursor)
		if limit > 0 && len(page.Items) >= limit-seen {
			page.Items, page.Next = page.Items[:limit-seen], ""
		}
		if err == nil {
			err = visit(page.Items...)
		}
		if err != nil || page.Next == "" {
			return err
		}
		cursor, seen = page.Next, seen+len(page.Items)
	}
}

func (a *app) printChanges(changes []admin.Change) error {
	if len(changes) == 0 {
		_, err := fmt.Fprintln(a.stdout, "No difference.")
		return err
	}
	var text strings.Builder
	for _, c := range changes {
		switch path := cell(cmp.Or(c.Path, "(all)")); {
		case c.Before == nil:
			fmt.Fprintf(&text, "+ %s: %s\n", path, c.After)
		case c.After == nil:
			fmt.Fprintf(&text, "- %s: %s\n", path, c.Before)
		default:
			fmt.Fprintf(&text, "~ %s: %s -> %s\n", path, c.Before, c.After)
		}
	}
	_, err := io.WriteString(a.stdout, text.String())
	return err
}
