package postgres

import (
	"context"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// goodbye is how long connections get to close in good order.
const goodbye = time.Second

// newPool returns a pool, and a way to close it that does not wait for a silent
// host. The driver gives each connection that it has given up on 15 s.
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
		defer time.AfterFunc(goodbye, hangUp).Stop()
		pool.Close()
	}, err
}

type socket struct {
	net.Conn
	forget func() bool
}

func (s socket) Close() error {
	s.forget()
	return s.Conn.Close()
}
