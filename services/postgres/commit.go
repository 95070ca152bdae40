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

var errUnreplicated = errors.New("the wait for the synchronous standby was cancelled, so a failover could undo this write")

// readCommitted lets each step of a function see what it has waited for, whatever the default is.
const readCommitted = "SET transaction_isolation = 'read committed'"

// request has buffers that are reused, where the driver would make two for each large statement.
type request struct{ parameters, messages []byte }

var requests = sync.Pool{New: func() any { return &request{parameters: []byte{}} }}

// commit runs a statement that writes, and scans its one row once it is durable.
//
// It reads the server's messages itself. A commit whose wait for the standby was
// cancelled is reported as a success with a warning, and the driver shows warnings
// only to whoever made the pool.
func (db *database) commit(ctx context.Context, sql string, args []any, into ...any) error {
	return db.run(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		r := requests.Get().(*request)
		defer requests.Put(r)
		if err = r.encode(conn.TypeMap(), sql, args); err != nil {
			return err
		}
		socket := conn.PgConn().Conn()
		expire := func() { _ = socket.SetDeadline(time.Now()) }
		stop := context.AfterFunc(ctx, expire)
		var outcome error
		if _, err = socket.Write(r.messages); err == nil {
			outcome, err = readAnswer(conn, into)
		}
		if !stop() || err != nil {
			expire()
			_ = conn.Ping(context.Background()) // fails, so the driver cancels the statement and closes
		}
		return cmp.Or(err, outcome)
	})
}

// encode makes one transaction, which names no prepared statement.
func (r *request) encode(types *pgtype.Map, sql string, args []any) (err error) {
	r.parameters, r.messages = r.parameters[:0], r.messages[:0]
	binary := []int16{pgx.BinaryFormatCode}
	parse := &pgproto3.Parse{Query: sql, ParameterOIDs: make([]uint32, len(args))}
	bind := &pgproto3.Bind{Parameters: make([][]byte, len(args)), ParameterFormatCodes: binary, ResultFormatCodes: binary}
	for i, arg := range args {
		parse.ParameterOIDs[i] = typeOf(arg)
		switch value := arg.(type) {
		case []byte:
			bind.Parameters[i] = value
			continue
		case [][]byte:
			arg = pgtype.FlatArray[[]byte](value) // or the driver would use reflection
		}
		encoded, err := types.Encode(parse.ParameterOIDs[i], pgx.BinaryFormatCode, arg, r.parameters)
		if err != nil {
			return err
		}
		if encoded != nil { // or it is null
			bind.Parameters[i], r.parameters = encoded[len(r.parameters):], encoded
		}
	}
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Parse{Query: readCommitted}, &pgproto3.Bind{}, &pgproto3.Execute{},
		parse, bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{},
	} {
		if r.messages, err = message.Encode(r.messages); err != nil {
			return err
		}
	}
	return nil
}

func typeOf(arg any) uint32 {
	switch arg.(type) {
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
	case []bool:
		return pgtype.BoolArrayOID
	case []int32:
		return pgtype.Int4ArrayOID
	case []int64, []*int64:
		return pgtype.Int8ArrayOID
	case [][]byte:
		return pgtype.ByteaArrayOID
	}
	panic(fmt.Sprintf("postgres: no type for a %T", arg))
}

// readAnswer returns the transaction's outcome, or the error that broke the connection.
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
			if message.Routine == "SyncRepWaitForLSN" { // the text may be translated, and the code is that of any warning
				outcome = errUnreplicated
			}
		case *pgproto3.ReadyForQuery:
			return outcome, nil
		}
	}
}
