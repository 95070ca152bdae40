package connect

import (
	"context"
	"errors"
	neturl "net/url"
	"regexp"
	"strings"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
	"github.com/keepblox-go/keepblox/services/redis"
)

func openPostgres(ctx context.Context, url string, o options) (*services.Backend, error) {
	return postgres.Open(ctx, url, chosen(o, postgres.MustExist(), postgres.KeepSchema(), postgres.ForRedis())...)
}

var redisParameter = regexp.MustCompile(`([?&])redis=([^&]*)(&?)`)

type opener func(ctx context.Context, url string, o options) (*services.Backend, error)

// withRedis opens a database, and on top of it the Redis that its URL names, if any.
func withRedis(ctx context.Context, url string, o options, open opener) (*services.Backend, error) {
	database, redisURL, err := splitRedis(url)
	if err != nil {
		return nil, err
	}
	o.forRedis = database != url
	primary, err := open(ctx, database, o)
	if err != nil || !o.forRedis {
		return primary, err
	}
	backend, err := redis.Open(ctx, redisURL, primary)
	if err != nil {
		return nil, errors.Join(err, primary.Close())
	}
	return backend, nil
}

// splitRedis removes the parameter redis from a database's URL, and returns its decoded value.
func splitRedis(url string) (database, redisURL string, err error) {
	match := redisParameter.FindStringSubmatch(url)
	if match == nil {
		return url, "", nil
	}
	before, after, _ := strings.Cut(url, match[0])
	database, redisURL = before, match[2]
	if match[3] != "" {
		database += match[1] + after
	}
	if !strings.Contains(redisURL, "://") {
		redisURL, err = neturl.QueryUnescape(redisURL)
	}
	// What follows an "&" may be the rest of that URL, or of its password.
	if err != nil || match[3] != "" && (strings.Contains(match[2], "?") || !strings.HasPrefix(url, "postgres:")) {
		return "", "", errors.New("connect: the parameter redis is malformed; percent-encode its URL")
	}
	return database, redisURL, nil
}
