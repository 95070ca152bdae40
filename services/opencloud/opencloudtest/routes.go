package opencloudtest

import (
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services/opencloud/internal/codes"
	"github.com/keepblox-go/keepblox/services/opencloud/internal/traffic"
)

const (
	universePath = "/cloud/v2/universes/{universe_id}"
	entriesPath  = universePath + "/data-stores/{data_store_id}/scopes/{scope_id}/entries"
	scoresPath   = universePath + "/ordered-data-stores/{ordered_data_store_id}/scopes/{scope_id}/entries"
	entryID      = "/{entry_id}"
)

type route struct {
	method, template, permission string
	handle                       func(*Server, call) reply
	pattern                      *regexp.Regexp
}

func routeOf(method, template, permission string, handle func(*Server, call) reply) route {
	pattern := regexp.MustCompile(`\{(\w+)\}`).ReplaceAllString(template, "(?P<$1>[^/]+)")
	return route{method, template, permission, handle, regexp.MustCompile("^" + pattern + "$")}
}

var routes = []route{
	routeOf("GET", universePath+"/data-stores", "universe-datastores.control:list", (*Server).listStores),
	routeOf("GET", entriesPath, "universe-datastores.objects:list", (*Server).listEntries),
	routeOf("POST", entriesPath, "universe-datastores.objects:create", (*Server).createEntry),
	routeOf("GET", entriesPath+entryID+":listRevisions", "universe-datastores.versions:list", (*Server).listRevisions),
	routeOf("GET", entriesPath+entryID, "universe-datastores.objects:read", (*Server).getEntry),
	routeOf("PATCH", entriesPath+entryID, "universe-datastores.objects:update", (*Server).updateEntry),
	routeOf("DELETE", entriesPath+entryID, "universe-datastores.objects:delete", (*Server).deleteEntry),
	routeOf("GET", scoresPath, "universe.ordered-data-store.scope.entry:read", (*Server).listScores),
	routeOf("GET", scoresPath+entryID, "universe.ordered-data-store.scope.entry:read", (*Server).getScore),
	routeOf("PATCH", scoresPath+entryID, "universe.ordered-data-store.scope.entry:write", (*Server).setScore),
	routeOf("DELETE", scoresPath+entryID, "universe.ordered-data-store.scope.entry:write", (*Server).deleteScore),
	routeOf("GET", universePath+"/memory-store/sorted-maps/{sorted_map_id}/items/{item_id}",
		"memory-store.sorted-map:read", (*Server).getItem),
}

type reply struct {
	status int
	body   []byte
}

// object is a JSON object in an answer.
type object map[string]any

func encoded(status int, body object) reply {
	text, err := json.Marshal(body, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return reply{status, text}
}

func (s *Server) failure(status Status, message string) reply {
	body := object{"code": status.Code, "message": message}
	if number := slices.Index(codes.Names, status.Code); s.variants.NumericCodes && number >= 0 {
		body["code"] = number
	}
	return encoded(status.HTTP, body)
}

func gateway(status int, message string) reply {
	return encoded(status, object{"errors": []object{{"code": 0, "message": message}}})
}

var invalidArgument = Status{http.StatusBadRequest, "INVALID_ARGUMENT"}

func (s *Server) notFound() reply {
	return s.failure(Status{http.StatusNotFound, "NOT_FOUND"}, "Entry not found.")
}

func (s *Server) badRevision() reply { return s.failure(invalidArgument, "Invalid version id.") }

func (s *Server) answer(r *http.Request, body []byte) reply {
	if r.Header.Get("X-Api-Key") != APIKey {
		return gateway(http.StatusUnauthorized, "Invalid API Key")
	}
	path := r.URL.EscapedPath()
	if s.variants.DecodeFirst {
		path = strings.NewReplacer("%3A", ":", "%40", "@").Replace(path)
	}
	if s.variants.LoseSlashes {
		path = strings.ReplaceAll(path, "%2F", "/")
	}
	at := slices.IndexFunc(routes, func(route route) bool {
		return route.method == r.Method && route.pattern.MatchString(path)
	})
	if at < 0 {
		if !s.variants.LoseSlashes {
			s.t.Errorf("%s %s is no operation that this server knows", r.Method, path)
		}
		return gateway(http.StatusNotFound, "")
	}
	route, params := routes[at], map[string]string{}
	for i, value := range route.pattern.FindStringSubmatch(path)[1:] {
		params[route.pattern.SubexpNames()[i+1]], _ = url.PathUnescape(value) // net/http has checked the escapes
	}
	if params["universe_id"] != strconv.Itoa(Universe) || slices.Contains(s.denied, route.permission) {
		return s.failure(Status{http.StatusForbidden, "PERMISSION_DENIED"}, "The key lacks a permission.")
	}
	result := route.handle(s, call{Request: r, query: r.URL.Query(), body: body, place: place{
		store: params["data_store_id"] + params["ordered_data_store_id"] + params["sorted_map_id"],
		scope: params["scope_id"], name: params["entry_id"] + params["item_id"],
	}})
	err := traffic.Record(traffic.Exchange{
		Test:   s.t.Name(),
		Method: r.Method, URI: r.URL.RequestURI(), Template: route.template, Params: params,
		Header: r.Header, ContentLength: r.ContentLength, Body: body,
		Status: result.status, Answer: result.body,
	})
	if err != nil {
		s.t.Errorf("cannot record the traffic: %v", err)
	}
	return result
}

// page answers with one page of rows. A token holds the position of the last
// item sent, and is good only with the parameters that it was made for.
func (s *Server) page(c call, field string, largest int, byPosition map[string]object) reply {
	positions := slices.Sorted(maps.Keys(byPosition))
	all := make([]object, len(positions))
	for i, position := range positions {
		all[i] = s.thinned(byPosition[position])
	}
	size, _ := strconv.Atoi(c.query.Get("maxPageSize"))
	size = min(size, largest)
	if size <= 0 {
		size = 10
	}
	given, _ := url.ParseQuery(c.query.Get("pageToken"))
	c.query.Del("pageToken")
	if len(given) > 0 && given.Get("for") != c.query.Encode() {
		return s.failure(invalidArgument, "The page token is not for these parameters.")
	}
	start := 0
	for start < len(all) && given.Has("after") && positions[start] <= given.Get("after") {
		start++
	}
	if s.variants.EmptyPages {
		size = (size + 1) / 2
	}
	next, end := url.Values{"for": {c.query.Encode()}}, min(start+size, len(all))
	switch {
	case s.variants.EmptyPages && !given.Has("full"):
		next["full"], next["after"], end = []string{"1"}, given["after"], start
	case end < len(all):
		next.Set("after", positions[end-1])
	default:
		next = nil
	}
	return s.ok(object{field: all[start:end], "nextPageToken": next.Encode()})
}

// ok answers 200.
func (s *Server) ok(body object) reply { return encoded(http.StatusOK, s.thinned(body)) }

func (s *Server) thinned(body object) object {
	maps.DeleteFunc(body, func(_ string, value any) bool {
		v := reflect.ValueOf(value)
		return s.variants.Sparse && (v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0)
	})
	return body
}
