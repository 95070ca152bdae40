package opencloudtest

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

func (s *Server) score(at place) object {
	return object{"path": at.path("ordered-data-stores", at.name), "id": at.name, "value": s.scores[at]}
}

func (s *Server) getScore(c call) reply {
	if _, found := s.scores[c.place]; !found {
		return s.notFound()
	}
	return s.ok(s.score(c.place))
}

func (s *Server) setScore(c call) reply {
	var sent struct {
		Value float64 `json:"value"`
	}
	if err := json.Unmarshal(c.body, &sent); err != nil {
		return s.failure(invalidArgument, err.Error())
	}
	if _, found := s.scores[c.place]; !found && c.query.Get("allowMissing") != "true" {
		return s.notFound()
	}
	s.scores[c.place] = math.Round(sent.Value)
	return s.getScore(c)
}

func (s *Server) deleteScore(c call) reply {
	if _, found := s.scores[c.place]; !found {
		return s.notFound()
	}
	delete(s.scores, c.place)
	return reply{status: http.StatusOK}
}

func (s *Server) listScores(c call) reply {
	order := c.query.Get("orderBy")
	if order != "" && order != "value desc" {
		return s.failure(invalidArgument, "Invalid order.")
	}
	descending, rows := order != "", map[string]object{}
	for at, value := range s.scores {
		if rank := uint64(int64(value)) + 1<<63; at.store == c.store && at.scope == c.scope {
			if descending {
				rank = ^rank
			}
			rows[fmt.Sprintf("%016x", rank)+s.position(at.name, descending)] = s.score(at)
		}
	}
	if len(rows) == 0 && !s.variants.EmptyStores {
		return s.notFound()
	}
	return s.page(c, "orderedDataStoreEntries", 100, rows)
}

// SetItem stores JSON in a memory store's sorted map, as a game server does.
func (s *Server) SetItem(sortedMap, id, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items[place{store: sortedMap, name: id}] = []byte(value)
}

func (s *Server) getItem(c call) reply {
	value, found := s.items[c.place]
	if !found {
		return encoded(http.StatusNotFound, object{"error": "NOT_FOUND", "message": "The item was not found."})
	}
	return s.ok(object{
		"id":         c.name,
		"etag":       "12",
		"value":      s.respelled(value),
		"expireTime": time.Now().UTC().Add(15 * time.Minute),
	})
}
