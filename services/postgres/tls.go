package postgres

import (
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// parseURL is [pgxpool.ParseConfig] with a safer default. PostgreSQL's own, sslmode=prefer, checks no
// certificate and falls back to plain text. So if nothing chooses a mode and a host is on another
// machine, the mode is verify-full, and defaulted reports that.
func parseURL(url string) (config *pgxpool.Config, defaulted bool, err error) {
	config, err = pgxpool.ParseConfig(url)
	if err != nil || choosesSSLMode(url) || onThisMachine(&config.ConnConfig.Config) {
		return config, false, err
	}
	address, query, _ := strings.Cut(url, "?")
	config, err = pgxpool.ParseConfig(strings.TrimSuffix(address+"?sslmode=verify-full&"+query, "&"))
	return config, true, err
}

// choosesSSLMode reports whether the URL or the environment has a mode, or a service file that may have one.
func choosesSSLMode(url string) bool {
	_, query, _ := strings.Cut(url, "?")
	chooses := func(parameter string) bool {
		return strings.HasPrefix(parameter, "sslmode=") || strings.HasPrefix(parameter, "service=")
	}
	return slices.ContainsFunc(strings.Split(query, "&"), chooses) ||
		os.Getenv("PGSSLMODE") != "" || os.Getenv("PGSERVICE") != ""
}

func onThisMachine(config *pgconn.Config) bool {
	isRemote := func(fallback *pgconn.FallbackConfig) bool { return !isLocal(fallback.Host) }
	return isLocal(config.Host) && !slices.ContainsFunc(config.Fallbacks, isRemote)
}

func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	ip, _ := netip.ParseAddr(host) // a name gives the zero address, which is no loopback
	return network == "unix" || host == "localhost" || ip.IsLoopback()
}
