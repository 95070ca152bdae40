package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"iter"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Conn is a connection that one goroutine has to itself. It keeps its
// statements prepared, and goes to the driver without database/sql.
//
// After the first error its methods do nothing, and the transaction reports
// that error. SQLite rolls back by itself on some errors, and a statement run
// after that would be committed alone.
type Conn struct {
	raw        driver.Conn
	statements map[string]statement
	args       []driver.NamedValue
	ctx        context.Context // of the running transaction
	err        error
}

type statement interface {
	driver.StmtExecContext
	driver.StmtQueryContext
}

// Row is one result. A NULL reads as the zero value.
type Row []driver.Value

// Int reads an INTEGER column.
func (r Row) Int(column int) int64 { n, _ := r[column].(int64); return n }

// Text reads a TEXT column.
func (r Row) Text(column int) string { s, _ := r[column].(string); return s }

// Blob reads a BLOB column. The caller may keep it.
func (r Row) Blob(column int) []byte { b, _ := r[column].([]byte); return b }

// Closing any descriptor of a file drops the process's POSIX locks on it. So a game that merely
// read the database's files would drop SQLite's locks, and another process could then remove a log
// that is in use. Linux's open file description (OFD) locks do not have that flaw. The choice
// applies to the whole process, and must be made before any database is opened.
func init() { _, _ = sqlite.OFDLocking(true) }

const readWrite = "mode=rw"

func connect(path, parameters string) (*Conn, error) {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	uri := url.URL{Scheme: "file", Path: path, RawQuery: parameters}
	raw, err := (&sqlite.Driver{}).Open(uri.String())
	if err != nil {
		return nil, err
	}
	// When SQLite cannot open a file for writing, it silently opens it for reading.
	readOnly, err := raw.(interface{ IsReadOnly(string) (bool, error) }).IsReadOnly("main")
	if readOnly && parameters == readWrite {
		err = errReadOnly
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return &Conn{raw: raw, statements: map[string]statement{}}, nil
}

// Fail makes the transaction fail with err, unless that is nil.
func (c *Conn) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// prepare returns the cached statement for sql and puts args in c.args. It returns nil if the
// transaction has failed.
func (c *Conn) prepare(sql string, args []driver.Value) statement {
	c.Fail(c.ctx.Err())
	if c.err != nil {
		return nil
	}
	prepared := c.statements[sql]
	if prepared == nil {
		raw, err := c.raw.Prepare(sql)
		c.Fail(err)
		if err != nil {
			return nil
		}
		prepared = raw.(statement)
		c.statements[sql] = prepared
	}
	c.args = c.args[:0]
	for i, arg := range args {
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	return prepared
}

// Exec runs a statement and returns how many rows it changed.
func (c *Conn) Exec(sql string, args ...driver.Value) int64 {
	prepared := c.prepare(sql, args)
	if prepared == nil {
		return 0
	}
	// The driver would watch a context that can end, at a cost for every statement. prepare has
	// already checked the transaction's context, so the driver gets none.
	result, err := prepared.ExecContext(context.Background(), c.args)
	clear(c.args)
	c.Fail(err)
	if err != nil {
		return 0
	}
	changed, err := result.RowsAffected()
	c.Fail(err)
	return changed
}

// Rows runs a query. Each row overwrites the one before.
func (c *Conn) Rows(sql string, args ...driver.Value) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		prepared := c.prepare(sql, args)
		if prepared == nil {
			return
		}
		rows, err := prepared.QueryContext(context.Background(), c.args)
		c.Fail(err)
		if err != nil {
			return
		}
		defer func() { c.Fail(rows.Close()) }()
		row := make(Row, len(rows.Columns()))
		for c.err == nil {
			if err := rows.Next(row); err != nil {
				if !errors.Is(err, io.EOF) {
					c.Fail(err)
				}
				return
			}
			if !yield(row) {
				return
			}
			c.Fail(c.ctx.Err())
		}
	}
}

// Row returns a query's first row, or nil.
func (c *Conn) Row(sql string, args ...driver.Value) Row {
	for row := range c.Rows(sql, args...) {
		return row
	}
	return nil
}

// Int returns the first column of a query's first row, or 0.
func (c *Conn) Int(sql string, args ...driver.Value) int64 {
	if row := c.Row(sql, args...); row != nil {
		return row.Int(0)
	}
	return 0
}

// do runs fn outside any transaction and returns its first error.
func (c *Conn) do(ctx context.Context, fn func(*Conn)) error {
	c.ctx, c.err = ctx, nil
	fn(c)
	return c.err
}

func (c *Conn) exec(sql string) error {
	return c.do(context.Background(), func(c *Conn) { c.Exec(sql) })
}

// finish runs fn in the transaction that has been begun, and ends it.
func (c *Conn) finish(ctx context.Context, fn func(*Conn)) (err error) {
	committed := false
	defer func() {
		if !committed {
			_ = c.exec("ROLLBACK") // fails only when SQLite has already rolled back
		}
	}()
	err = c.do(ctx, fn)
	if err == nil {
		err = c.exec("COMMIT")
	}
	committed = err == nil
	return err
}

// Code is SQLite's primary result code for an error, or 0 if it is not SQLite's.
func Code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func busy(err error) bool { return errors.Is(err, ErrBusy) || Code(err) == sqlite3.SQLITE_BUSY }
