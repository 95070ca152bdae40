package connect

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud"
)

// Someone may have put the API key in the URL, so errRobloxURL quotes none of it.
var errRobloxURL = errors.New(`connect: write "roblox://UNIVERSE", with the experience's game.GameId, and optionally ` +
	`"?scope=NAME&rate=REQUESTS_PER_MINUTE"; the API key goes in ` + opencloud.APIKeyVariable)

func openRoblox(ctx context.Context, rest string) (*services.Backend, error) {
	rest, slashes := strings.CutPrefix(rest, "//")
	id, rawQuery, _ := strings.Cut(rest, "?")
	universe, badID := strconv.ParseInt(strings.TrimSuffix(id, "/"), 10, 64)
	query, badQuery := url.ParseQuery(rawQuery)
	if !slashes || badID != nil || badQuery != nil {
		return nil, errRobloxURL
	}
	var options []opencloud.Option
	for name, values := range query {
		perMinute, badRate := strconv.Atoi(values[0])
		switch {
		case len(values) == 1 && name == "scope":
			options = append(options, opencloud.Scope(values[0]))
		case len(values) == 1 && name == "rate" && badRate == nil:
			options = append(options, opencloud.RequestsPerMinute(perMinute))
		default:
			return nil, errRobloxURL
		}
	}
	return opencloud.Open(ctx, universe, options...)
}
