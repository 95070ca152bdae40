package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// This file speaks PostgreSQL's extended query protocol itself, because pgx's query methods hide one message that
// decides whether a write may be acknowledged.
//
// A commit is first made on the primary, and then waits for the synchronous standby. If that wait is cancelled, as by
// pg_cancel_backend, it is too late to roll back. So PostgreSQL sends a warning and reports success (SyncRepWaitForLSN
// in its syncrep.c), although a failover would undo the write. These are the other ways to learn of it:
//
//   - Query, SendBatch, ExecParams and Pipeline pass a warning only to Config.OnNotice, which a connection copies as it
//     connects. The game makes the pool that [OpenPool] gets, so that hook is not ours to set.
//   - A second pool with the game's settings could have the hook. But OpenPool exists so that saves use the game's
//     connections, and count against its limit.
//   - Frontend.Trace logs that a notice came, but not which. Hijack and Construct can give a connection another hook,
//     but pgx leaves them out of its compatibility promise.
//   - A second statement could compare the standby's position with the commit's, in pg_stat_replication. Ordinary roles
//     cannot see those columns. A second commit could wait for the standby again, but can be cancelled in the same way.
//
// That leaves PgConn.ReceiveMessage, which returns every message. It refuses to run while one of pgx's own queries is
// under way, so the request must be sent without them too. The messages are still encoded and decoded by pgx.
// This file can go if pgx comes to report the notices of one query, or lets a borrower set a connection's hook.

var errUnreplicated = errors.New(
	"the wait for the synchronous standby was cancelled, so a failover could undo this write")

// readCommitted lets each step of a function see what it has waited for, whatever the default is.
const readCommitted = "SET transaction_isolation = 'read committed'"

// request is one transaction, encoded. A batch of saves can be megabytes long, so the buffers are reused.
type request struct {
	parameters []byte // the values of the arguments; never nil, because the driver encodes null as nil
	messages   []byte // what is sent
}

var requests = sync.Pool{New: func() any { return &request{parameters: []byte{}} }}

// commit runs a statement that writes, in one round trip, and scans its one row. It returns nil only if the write is
// durable, on the synchronous standby too. It relies on the statement calling keepblox.durable, which makes the commit
// wait and lets warnings through.
func (db *database) commit(ctx context.Context, sql string, args []any, into ...any) error {
	if !db.dialect.isCurrent() {
		return errSchemaKept
	}
	return db.run(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		r := requests.Get().(*request)
		defer requests.Put(r)
		err := r.encode(conn.TypeMap(), sql, args)
		if err != nil {
			return err
		}
		return r.exchange(ctx, conn, into)
	})
}

// exchange sends the request and reads its whole answer. It leaves the connection either idle or closed.
func (r *request) exchange(ctx context.Context, conn *pgx.Conn, into []any) error {
	// The driver does not watch ctx during a write that it did not make. A deadline that has passed ends both the write
	// and the reads. Only the write bypasses the driver, so its read buffer stays valid and SyncConn is not needed.
	socket := conn.PgConn().Conn()
	expire := func() { _ = socket.SetDeadline(time.Now()) }
	stopWatching := context.AfterFunc(ctx, expire)

	var outcome error
	_, broken := socket.Write(r.messages)
	if broken == nil {
		outcome, broken = readAnswer(conn, into)
	}

	expired := !stopWatching()
	if expired || broken != nil {
		// The statement may still be running, and the driver takes the connection for idle. When a call of its own
		// fails, it asks the server to cancel and closes the connection. So make one fail.
		expire()
		_ = conn.Ping(context.Background())
	}
	return cmp.Or(broken, outcome)
}

// encode makes the messages of two statements: readCommitted, and then sql. One Sync follows both, so they are one
// transaction, which PgBouncer keeps on one server connection. Neither has a name, which a pooler would lose.
func (r *request) encode(types *pgtype.Map, sql string, args []any) error {
	r.parameters = r.parameters[:0]
	r.messages = r.messages[:0]
	oids := make([]uint32, len(args))
	values := make([][]byte, len(args))
	var err error
	for i, arg := range args {
		oids[i] = typeOf(arg)
		values[i], err = r.encodeArgument(types, oids[i], arg)
		if err != nil {
			return err
		}
	}
	binary := []int16{pgx.BinaryFormatCode}
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Parse{Query: readCommitted},
		&pgproto3.Bind{},
		&pgproto3.Execute{},

		&pgproto3.Parse{Query: sql, ParameterOIDs: oids},
		&pgproto3.Bind{Parameters: values, ParameterFormatCodes: binary, ResultFormatCodes: binary},
		&pgproto3.Describe{ObjectType: 'P'}, // asks for the types of the row's columns
		&pgproto3.Execute{},

		&pgproto3.Sync{},
	} {
		r.messages, err = message.Encode(r.messages)
		if err != nil {
			return err
		}
	}
	return nil
}

// encodeArgument returns an argument in PostgreSQL's binary format, or nil for null.
func (r *request) encodeArgument(types *pgtype.Map, oid uint32, arg any) ([]byte, error) {
	switch value := arg.(type) {
	case []byte:
		return value, nil // the format of a bytea is its bytes
	case *array:
		return value.encoded, nil
	case [][]byte:
		arg = pgtype.FlatArray[[]byte](value) // or the driver would use reflection
	}
	start := len(r.parameters)
	extended, err := types.Encode(oid, pgx.BinaryFormatCode, arg, r.parameters)
	if err != nil || extended == nil {
		return nil, err
	}
	r.parameters = extended
	return extended[start:], nil
}

// typeOf returns an argument's PostgreSQL type. Asking the server for it would cost a round trip.
func typeOf(arg any) uint32 {
	switch arg := arg.(type) {
	case *array:
		return arg.oid
	case bool:
		return pgtype.BoolOID
	case int32:
		return pgtype.Int4OID
	case int64:
		return pgtype.Int8OID
	case uint64:
		return pgtype.NumericOID
	case string:
		return pgtype.TextOID
	case []byte:
		return pgtype.ByteaOID
	case []int64, []*int64:
		return pgtype.Int8ArrayOID
	case [][]byte:
		return pgtype.ByteaArrayOID
	}
	panic(fmt.Sprintf("postgres: no type for a %T", arg))
}

// readAnswer reads messages until the server is ready for another request. It returns the transaction's outcome, or
// the error that broke the connection.
func readAnswer(conn *pgx.Conn, into []any) (outcome, broken error) {
	var fields []pgconn.FieldDescription
	for {
		message, err := conn.PgConn().ReceiveMessage(context.Background())
		if err != nil {
			return nil, err
		}
		switch message := message.(type) {
		case *pgproto3.RowDescription:
			for _, field := range message.Fields {
				fields = append(fields, pgconn.FieldDescription{DataTypeOID: field.DataTypeOID, Format: field.Format})
			}
		case *pgproto3.DataRow:
			if len(into) > 0 {
				outcome = pgx.ScanRow(conn.TypeMap(), fields, message.Values, into...)
			}
		case *pgproto3.ErrorResponse:
			outcome = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.NoticeResponse:
			// The text may be translated, and the code is that of any warning. Only the name of the server's function
			// tells this warning from others.
			if message.Routine == "SyncRepWaitForLSN" {
				outcome = errUnreplicated
			}
		case *pgproto3.ReadyForQuery:
			return outcome, nil
		}
	}
}
