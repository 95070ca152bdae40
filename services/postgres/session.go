package postgres

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/keepblox-go/keepblox/services/internal/clock"
	"github.com/keepblox-go/keepblox/services/internal/roster"
)

// session is the one lasting connection of a back end. It listens for messages, and holds the
// advisory lock that shows the process to be alive. PostgreSQL notices a closed connection at once
// only while it is idle, so the session runs no long statement. After a break it reconnects and
// takes the lock again.
type session struct {
	config  *pgxpool.Config
	dialect dialect
	key     int64 // of the lock
	roster  *roster.Roster
	monitor *lockMonitor
}

func newSession(life context.Context, pool *pgxpool.Pool, d dialect) *session {
	config := pool.Config()
	config.ConnConfig.OnNotification = nil
	// The pool's settings may end a wait with a cancel request, which could arrive late and cancel
	// the next statement. A deadline on the socket cannot.
	config.ConnConfig.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn()}
	}
	return &session{
		config: config, dialect: d, key: rand.Int64() | 1, roster: roster.New(life), monitor: newLockMonitor(),
	}
}

// link is one connection of the session.
type link struct {
	conn *pgx.Conn
	term *term // nil behind a pooler
}

// takeLock takes the advisory lock $1. It first sets keepalives, so that the database drops the
// connection about 15 s after our host has vanished. The database may not have noticed yet that an
// earlier connection of ours broke, and that one would still hold the lock, so it is terminated.
const takeLock = `WITH settings AS MATERIALIZED (
		SELECT set_config(name, value, false) FROM (VALUES
			('tcp_keepalives_idle', '6'), ('tcp_keepalives_interval', '3'), ('tcp_keepalives_count', '3'),
			('tcp_user_timeout', '15000'), ('idle_session_timeout', '0')) s(name, value)
	), ended AS MATERIALIZED (
		SELECT pg_terminate_backend(pid) FROM (` + heldLocks + `) locks WHERE key = $1
	)
	SELECT pg_advisory_lock($1) FROM (SELECT count(*) FROM settings) a, (SELECT count(*) FROM ended) b`

func (s *session) connect(ctx context.Context) (link, error) {
	config := s.config.ConnConfig.Copy()
	if s.config.BeforeConnect != nil {
		if err := s.config.BeforeConnect(ctx, config); err != nil {
			return link{}, err
		}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return link{}, err
	}
	l := link{conn: conn}
	l.term, err = s.acquireLock(ctx, conn)
	if err != nil {
		l.close()
	}
	return l, err
}

// acquireLock runs the pool's AfterConnect hook, takes the lock and starts a term. Behind a pooler,
// where a lock would not follow our process, it takes none and returns a nil term.
func (s *session) acquireLock(ctx context.Context, conn *pgx.Conn) (*term, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	if s.config.AfterConnect != nil {
		if err := s.config.AfterConnect(ctx, conn); err != nil {
			return nil, err
		}
	}
	// A pooler greets its clients before it picks a server, so the process id in its greeting is
	// made up. If that differs from the server's own, there is a pooler in between.
	var pid int64
	selectPID := s.dialect.spell("SELECT pg_backend_pid() WHERE keepblox.on_primary()")
	err := conn.QueryRow(ctx, selectPID, unprepared).Scan(&pid)
	if err != nil || pid != int64(conn.PgConn().PID()) {
		return nil, err
	}
	if _, err := conn.Exec(ctx, takeLock, unprepared, s.key); err != nil {
		return nil, err
	}
	return s.monitor.begin(ctx, conn)
}

func (l link) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.conn.Close(ctx)
}

// run keeps the session up until life ends. Other servers take a lock that stays free for the grace
// period as a death, so the first try after a break is made at once.
func (s *session) run(life context.Context, l link) {
	const firstWait, longestWait = 10 * time.Millisecond, 250 * time.Millisecond
	var wait time.Duration
	for again := false; ; again = true {
		started := time.Now()
		s.serve(life, l, again)
		if time.Since(started) > longestWait {
			wait = 0
		}
		for connected := false; !connected; wait = min(max(2*wait, firstWait), longestWait) {
			if clock.Sleep(life, wait/2+rand.N(wait/2+1)) != nil {
				return
			}
			var err error
			l, err = s.connect(life)
			connected = err == nil
		}
	}
}

// serve delivers messages until the connection breaks. If missed is set, it tells the subscribers
// that they may have missed some.
func (s *session) serve(life context.Context, l link, missed bool) {
	defer l.close()
	var receiver listener = &poller{conn: l.conn, dialect: s.dialect}
	if l.term != nil {
		receiver = notifications{l.conn}
		defer s.monitor.end(l.term)
		// A beat that finds our lock gone ends the term. This connection is then dead or leads to
		// an old primary, so close it, which makes run reconnect.
		socket := l.conn.PgConn().Conn()
		defer context.AfterFunc(l.term.over, func() { _ = socket.Close() })()
	}
	var listening roster.Listening
	for life.Err() == nil {
		stale, err := s.roster.Sync(&listening, func(start, stop []string) error {
			return receiver.change(life, start, stop)
		})
		if err != nil {
			return
		}
		if missed {
			missed = false
			s.roster.Missed()
		}
		if receiver.receive(life, stale, listening, s.roster) != nil {
			return
		}
	}
}
