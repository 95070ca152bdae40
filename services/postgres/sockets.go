package postgres

import (
	"context"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// closeTimeout is how long connections get to close in good order before their sockets are closed.
const closeTimeout = time.Second

// newPool returns a pool and a function that closes it. The driver waits up to 15 s for each
// connection to a silent host, so that function closes the sockets itself after closeTimeout.
func newPool(config *pgxpool.Config) (_ *pgxpool.Pool, closePool func(), _ error) {
	hungUp, hangUp := context.WithCancel(context.Background())
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(hungUp, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return socket{conn, context.AfterFunc(hungUp, func() { _ = conn.Close() })}, nil
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return pool, func() {
		defer hangUp()
		defer time.AfterFunc(closeTimeout, hangUp).Stop()
		pool.Close()
	}, err
}

// socket is a connection that is closed when its pool's closeTimeout runs out.
type socket struct {
	net.Conn
	forget func() bool // cancels that closing
}

func (s socket) Close() error {
	s.forget()
	return s.Conn.Close()
}
