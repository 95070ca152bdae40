package admin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// ImportOptions say what an import or a copy may do.
type ImportOptions struct {
	// Overwrite replaces the data of keys that exist and that nobody holds. Their
	// load counts rise, their receipts and waiting mail stay, and the history keeps what was there.
	// A key is skipped, with [ErrNeedsForce], if that could destroy or duplicate value: as when it has
	// a purchase that the new value lacks, or a trade or a transfer lies between the two.
	Overwrite bool
	// Force overwrites those keys too.
	Force bool
	// DryRun counts what would happen, and changes nothing.
	DryRun bool
	// Live lets a copy run beside the game. Later play stays behind.
	Live bool
	Watcher
}

// describe is what the audit log says of the options.
func (o ImportOptions) describe() string {
	return noteForce(fmt.Sprintf("overwrite %t", o.Overwrite), o.Force)
}

// Import reads what [Client.Export] writes, in UTF-8 or, after a byte-order
// mark, UTF-16. It checks the whole file first, so a bad one changes nothing. A
// missing key gets the value as given; one that holds another value is skipped.
// Run it again to finish one that was interrupted.
func (c *Client) Import(ctx context.Context, store string, file io.ReadSeeker, o ImportOptions) (Tally, error) {
	where, tally := services.Key{Store: store}, counter{Watcher: o.Watcher}
	checked, err := c.CheckImport(ctx, store, file)
	if err != nil {
		return Tally{}, err
	}
	total := checked.Records
	run := func() error {
		return fail("import", where, c.readFile(ctx, file,
			func(lines []line) error { return c.storeLines(ctx, store, lines, o, false) },
			func(lines []line, _ []int) error {
				tally.count(store, lines)
				return nil
			}))
	}
	if o.DryRun || total == 0 {
		err = run()
	} else {
		err = c.audited(ctx, "import", where, fmt.Sprintf("%d records, %s", total, o.describe()), run)
	}
	return tally.Tally, err
}

// CheckedFile is a file that [Client.Import] need not check again.
type CheckedFile struct {
	io.ReadSeeker
	Records int
	limits  sizeLimits
}

// CheckImport checks a file as [Client.Import] does, and makes no call to the back end.
func (c *Client) CheckImport(ctx context.Context, store string, file io.ReadSeeker) (CheckedFile, error) {
	where, limits := services.Key{Store: store}, c.limits()
	if err := c.checkStore(store); err != nil {
		return CheckedFile{}, fail("import", where, err)
	}
	if checked, ok := file.(CheckedFile); ok && checked.limits == limits {
		return checked, nil
	}
	total, err := c.checkFile(ctx, file)
	if err != nil {
		return CheckedFile{}, fail("import", where, fmt.Errorf("%w; nothing was imported", err))
	}
	return CheckedFile{file, total, limits}, nil
}

// checkFile parses every line and refuses a repeated key. A file's keys may not fit in memory, so it keeps only
// their hashes, and reads the file again to compare the keys if two hashes match.
func (c *Client) checkFile(ctx context.Context, file io.ReadSeeker) (total int, err error) {
	seed, idle := maphash.MakeSeed(), func([]line) error { return nil }
	var hashes []uint64
	err = c.readFile(ctx, file, idle, func(lines []line, _ []int) error {
		for _, l := range lines {
			hashes = append(hashes, maphash.String(seed, l.Key))
		}
		return nil
	})
	slices.Sort(hashes)
	repeated := map[uint64]bool{}
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			repeated[hashes[i]] = true
		}
	}
	if err != nil || len(repeated) == 0 {
		return len(hashes), err
	}
	first := map[string]int{}
	return len(hashes), c.readFile(ctx, file, idle, func(lines []line, numbers []int) error {
		for i, l := range lines {
			if first[l.Key] != 0 {
				return fmt.Errorf("line %d: %w", numbers[i],
					invalid("duplicate key %q, first on line %d", l.Key, first[l.Key]))
			}
			if repeated[maphash.String(seed, l.Key)] {
				first[l.Key] = numbers[i]
			}
		}
		return nil
	})
}

const (
	batchLines = 1000
	batchBytes = 8 << 20
)

// readFile parses a file from its start, in batches of lines. It calls work for several batches at once, and then
// finish for each in order, with the numbers of its lines.
func (c *Client) readFile(
	ctx context.Context, file io.ReadSeeker, work func([]line) error, finish func([]line, []int) error,
) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoded := transform.NewReader(bufio.NewReaderSize(file, 1<<18), unicode.BOMOverride(transform.Nop))
	scanner := bufio.NewScanner(decoded)
	scanner.Buffer(make([]byte, 1<<16), maxLine+len("\r\n"))
	scanner.Split(scanLines())
	pipe, number := pipeline{client: c.client}, 0
	for more := true; more && ctx.Err() == nil; {
		var texts [][]byte
		var numbers []int
		for size := 0; len(texts) < batchLines && size < batchBytes; size += len(scanner.Bytes()) {
			more = scanner.Scan()
			if !more {
				break
			}
			number++
			if len(bytes.TrimSpace(scanner.Bytes())) > 0 {
				texts, numbers = append(texts, bytes.Clone(scanner.Bytes())), append(numbers, number)
			}
		}
		lines := make([]line, len(texts))
		err := pipe.push(func() error {
			for i, text := range texts {
				if err := lines[i].parse(text, c.limits()); err != nil {
					return fmt.Errorf("line %d: %w", numbers[i], err)
				}
			}
			return work(lines)
		}, func() error { return finish(lines, numbers) })
		if err != nil {
			return pipe.drain(err)
		}
	}
	err := cmp.Or(pipe.drain(nil), context.Cause(ctx), scanner.Err())
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w: it is over the limit of %d bytes", number+1, errs.ErrTooLarge, maxLine)
	}
	return err
}

// scanLines splits as bufio.ScanLines does. That searches a line from its start after every read, which takes
// quadratic time on a long one, so scanLines remembers how far it has searched.
func scanLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}
