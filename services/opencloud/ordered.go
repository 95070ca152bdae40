package opencloud

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"

	"github.com/keepblox-go/keepblox/services"
)

const (
	orderedStores = "ordered-data-stores"
	readScores    = "universe.ordered-data-store.scope.entry:read"
	writeScores   = "universe.ordered-data-store.scope.entry:write"
	largestScore  = 1 << 53
)

// scores implements [services.OrderedStore] on the ordered data stores in one scope. Roblox keeps a
// score as a float64, so one beyond 2^53 is refused.
type scores struct {
	*client
	scope string
}

type scoreResource struct {
	ID    string  `json:"id"`
	Value float64 `json:"value"` // may be left out when it is zero
}

func (r scoreResource) score() (services.Score, error) {
	if math.Abs(r.Value) >= math.MaxInt64 {
		return services.Score{}, fmt.Errorf(
			"opencloud: the score of %.100q is %g, which does not fit 64 bits", r.ID, r.Value)
	}
	return services.Score{Name: r.ID, Value: int64(math.Round(r.Value))}, nil
}

func (s scores) SetScore(ctx context.Context, key services.Key, value int64) error {
	path, err := member(orderedStores, key, s.scope)
	if err != nil {
		return err
	}
	if value > largestScore || value < -largestScore {
		return rounded(fmt.Sprint(value), fmt.Sprintf("%q", key))
	}
	_, err = s.send(ctx, request{
		method: http.MethodPatch, path: path, query: url.Values{"allowMissing": {"true"}},
		body: fmt.Appendf(nil, `{"value":%d}`, value), cost: services.OrderedWrite, permission: writeScores,
	})
	return err
}

func (s scores) RemoveScore(ctx context.Context, key services.Key) error {
	path, err := member(orderedStores, key, s.scope)
	if err != nil {
		return err
	}
	_, err = s.send(ctx, request{
		method:     http.MethodDelete,
		path:       path,
		cost:       services.OrderedWrite,
		permission: writeScores,
	})
	if missing(err) {
		return nil
	}
	return err
}

func (s scores) Score(ctx context.Context, key services.Key) (int64, bool, error) {
	path, err := member(orderedStores, key, s.scope)
	if err != nil {
		return 0, false, err
	}
	found, _, err := read[scoreResource](ctx, s.client, request{
		path:       path,
		cost:       services.OrderedRead,
		permission: readScores,
	})
	if missing(err) {
		return 0, false, nil
	}
	if err != nil {
		return 0, false, err
	}
	score, err := found.score()
	return score.Value, err == nil, err
}

func (s scores) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	type scorePage struct {
		Scores []scoreResource `json:"orderedDataStoreEntries"`
		Next   string          `json:"nextPageToken"`
	}
	path, err := collection(orderedStores, r.Board, s.scope)
	if err != nil {
		return services.ScorePage{}, err
	}
	if r.Limit < 1 || r.Limit > itemsPerPage {
		return services.ScorePage{}, refuse("a ranking's limit is 1 to %d, not %d", itemsPerPage, r.Limit)
	}
	query := paging(r.Limit, r.Cursor)
	if !r.Ascending {
		query.Set("orderBy", "value desc")
	}
	listed, _, err := read[scorePage](ctx, s.client, request{
		path:       path,
		query:      query,
		cost:       services.OrderedList,
		permission: readScores,
	})
	if err != nil && (!missing(err) || r.Cursor != "") {
		return services.ScorePage{}, err
	}
	page := services.ScorePage{Next: listed.Next}
	for _, found := range listed.Scores {
		score, err := found.score()
		if err != nil {
			return services.ScorePage{}, err
		}
		page.Scores = append(page.Scores, score)
	}
	return page, nil
}

func (scores) Boards(context.Context, string) ([]string, error) {
	return nil, unsupported("list ordered stores")
}
