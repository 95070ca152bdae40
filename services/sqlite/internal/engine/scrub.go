package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/services/internal/clock"
)

// This file zeroes the unused middle of b-tree pages itself, because no SQLite command does so without stopping play.
//
// When SQLite rebalances a b-tree it moves rows, and may leave their old bytes in the unused middle of a page. Deleting
// such a row later does not reach that copy. These are the commands that might:
//
//   - PRAGMA secure_delete zeroes a row only where it lies when it is deleted, and pages when they are freed. It is on,
//     and TestScrubRemovesWhatSecureDeleteLeaves shows what remains.
//   - Checkpoints and PRAGMA incremental_vacuum copy or move whole pages, with their unused bytes.
//   - VACUUM removes the copies, but holds the write lock while it rewrites the whole database. No server can save or
//     beat meanwhile, and their writes fail after 5 s. It also needs room for two more copies of the database.
//   - VACUUM INTO makes a clean copy without that lock. But the copy lacks every later write, and a file cannot be
//     replaced while other processes have it open.
//   - Moving every row and then running REINDEX rewrites the whole database for each erased player, and REINDEX holds
//     the write lock for a whole index.
//
// The code relies on two things that SQLite documents: the file format (sqlite.org/fileformat.html, section 1.6), and
// the table sqlite_dbpage (sqlite.org/dbpage.html). Writes to that table are transactions like any other, so they take
// the write lock, go through the log and survive a crash. Only bytes that the format calls unallocated are changed.

const (
	pagesPerRead  = 1024
	pagesPerWrite = 256

	readPage = "SELECT data FROM sqlite_dbpage WHERE pgno = ?"
)

// Scrub removes the traces of deleted rows from the database and its log. It reads the whole file, in short
// transactions, so other writers carry on. It relies on secure_delete having been on when the rows were deleted.
func (db *DB) Scrub(ctx context.Context) error {
	const firstPage = 2 // page 1 has only the schema
	for first := int64(firstPage); ; first += pagesPerRead {
		found, err := Read(ctx, db.Reads, func(c *Conn) scanResult { return scanPages(c, first) })
		if err != nil {
			return err
		}
		for numbers := range slices.Chunk(found.withLeftovers, pagesPerWrite) {
			err := db.Write(ctx, func(c *Conn) { zeroLeftovers(c, numbers) })
			if err != nil {
				return err
			}
		}
		if found.reachedEnd {
			return db.truncateLog(ctx)
		}
	}
}

// truncateLog copies the zeroed pages into the database file, and removes their earlier versions from the log.
func (db *DB) truncateLog(ctx context.Context) error {
	err := db.retry(ctx, lockTimeout, func() error {
		err := db.emptyLog(ctx, "TRUNCATE")
		if busy(err) {
			_ = clock.Sleep(ctx, checkpointBackoff)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("deleted bytes may remain in the write-ahead log: %w", err)
	}
	return nil
}

type scanResult struct {
	withLeftovers []int64 // the numbers of the pages whose unallocated region is not all zero
	reachedEnd    bool
}

// scanPages looks at up to pagesPerRead pages, starting at the page numbered first.
func scanPages(c *Conn, first int64) scanResult {
	file := readLayout(c)
	last := min(first+pagesPerRead-1, file.pages)
	found := scanResult{reachedEnd: last == file.pages}
	for number := first; number <= last; number++ {
		row := c.Row(readPage, number)
		if row != nil && !allZero(file.unallocated(row.Blob(0))) {
			found.withLeftovers = append(found.withLeftovers, number)
		}
	}
	return found
}

// zeroLeftovers zeroes the unallocated region of each page. Another writer may have changed a page since the scan, so
// it reads each again, inside the caller's write transaction.
func zeroLeftovers(c *Conn, numbers []int64) {
	file := readLayout(c)
	for _, number := range numbers {
		row := c.Row(readPage, number)
		if row == nil {
			continue
		}
		page := row.Blob(0)
		region := file.unallocated(page)
		if allZero(region) {
			continue
		}
		clear(region)
		c.Exec("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number)
	}
}

func allZero(region []byte) bool { return bytes.Count(region, []byte{0}) == len(region) }

// layout is what must be known of the file to tell its b-tree pages from the others.
type layout struct {
	pages       int64
	pointerMaps bool // only with auto_vacuum, which KeepBlox never turns on
}

func readLayout(c *Conn) layout {
	return layout{pages: c.Int("PRAGMA page_count"), pointerMaps: c.Int("PRAGMA auto_vacuum") != 0}
}

// unallocated returns the bytes between the cell pointers and the cells of a b-tree page that holds rows or keys. It
// returns nil for any other page.
//
// A b-tree page starts with its kind, but other pages can start with the same byte. Zeroing part of one of those would
// destroy data, so a page that could be either is left alone. That passes over the interior pages of indexes, which
// hold keys and no profiles, in a file with auto_vacuum or with 2^25 pages (128 GiB) or more. From 10 * 2^24 pages
// (640 GiB) it passes over leaves too.
func (l layout) unallocated(page []byte) []byte {
	const (
		indexInterior, indexLeaf, tableLeaf = 2, 10, 13 // kinds of page
		cellCountAt, cellsStartAt           = 3, 5      // offsets in the header
	)
	var headerSize int
	switch kind := page[0]; {
	case int64(kind)<<24 <= l.pages:
		// An overflow or freelist page starts with a 4-byte page number, and in this file one could start with kind.
		return nil
	case kind == indexLeaf, kind == tableLeaf:
		headerSize = 8
	case kind == indexInterior && !l.pointerMaps: // a pointer map can start with 2 as well
		headerSize = 12
	default:
		return nil
	}
	cells := int(binary.BigEndian.Uint16(page[cellCountAt:]))
	start := headerSize + 2*cells // each cell has a 2-byte pointer
	end := int(binary.BigEndian.Uint16(page[cellsStartAt:]))
	if end == 0 {
		end = 65536 // which does not fit in two bytes
	}
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
