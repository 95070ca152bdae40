package opencloudtest

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Entry is what a key holds.
type Entry struct {
	Value      jsontext.Value `json:"value"`
	Users      []string       `json:"users"`
	Attributes jsontext.Value `json:"attributes"`
}

type revision struct {
	Entry
	id      string
	at      time.Time
	deleted bool
	before  *revision // for stale reads
}

var (
	revisionForm = regexp.MustCompile(`^08DC[0-9A-F]{12}\.01$`)
	userForm     = regexp.MustCompile(`^users/\d+$`)
	filterForm   = regexp.MustCompile(`^(?:id\.startsWith\("([^"\\]*)"\))?$`)
)

// Update changes a key in the global scope atomically, as a game server does.
// A missing key is the zero Entry, and an Entry left without a value writes nothing.
func (s *Server) Update(store, key string, change func(e *Entry)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := place{store, "global", key}
	current, _ := s.current(at)
	change(&current.Entry)
	if current.Value != nil {
		s.commit(at, revision{Entry: current.Entry})
	}
}

// Plant replaces the value of a key in the global scope. It need not be JSON.
func (s *Server) Plant(store, key, value string) {
	s.Update(store, key, func(e *Entry) { e.Value = jsontext.Value(value) })
}

// Stored returns what a key in the global scope holds.
func (s *Server) Stored(store, key string) Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, _ := s.current(place{store, "global", key})
	return current.Entry
}

func (s *Server) current(at place) (last revision, known bool) {
	if all := s.keys[at]; len(all) > 0 {
		return all[len(all)-1], true
	}
	return last, false
}

// commit keeps the replaced revision if it is of an earlier hour, or is being deleted.
func (s *Server) commit(at place, next revision) revision {
	s.serial++
	next.id, next.at = fmt.Sprintf("08DC%012X.01", s.serial), time.Now().UTC()
	all := s.keys[at]
	if last, known := s.current(at); known {
		if !next.at.After(last.at) {
			next.at = last.at.Add(100 * time.Nanosecond)
		}
		last.before, next.before = nil, &last
		if !next.deleted && !last.at.Before(next.at.Truncate(time.Hour)) {
			all = all[:len(all)-1]
		}
	}
	s.keys[at] = append(all, next)
	return next
}

func (s *Server) land(c call, next revision) revision {
	if landed, ok := c.Context().Value(witnessKey{}).(*int); ok {
		*landed++
	}
	return s.commit(c.place, next)
}

func (s *Server) etag(r revision) string {
	switch {
	case s.variants.NoEtags:
		return ""
	case s.variants.EtagsApart:
		return `W/"` + strings.ToLower(r.id) + `"`
	}
	return r.id
}

func (s *Server) describe(at place, id string, r revision) object {
	state := "ACTIVE"
	if r.deleted {
		state = "DELETED"
	}
	return object{
		"path": at.path("data-stores", id), "id": id, "state": state, "etag": s.etag(r),
		"revisionId": r.id, "revisionCreateTime": r.at, "createTime": s.keys[at][0].at,
	}
}

// path is not escaped, as Roblox's is not.
func (p place) path(kind, id string) string {
	return fmt.Sprintf("universes/%d/%s/%s/scopes/%s/entries/%s", Universe, kind, p.store, p.scope, id)
}

func (s *Server) entry(at place, r revision) reply {
	body := s.describe(at, at.name, r)
	switch {
	case r.deleted:
		return s.ok(body)
	case !r.Value.IsValid() && s.variants.NaN.HTTP != 0:
		return s.failure(s.variants.NaN, "The value cannot be read.")
	case !r.Value.IsValid():
		return reply{http.StatusOK, fmt.Appendf(nil, `{"etag":%q,"value":%s}`, r.id, []byte(r.Value))}
	}
	body["value"], body["users"] = s.respelled(r.Value), r.Users
	body["attributes"] = (object{})
	if len(r.Attributes) > 0 {
		body["attributes"] = s.respelled(r.Attributes)
	}
	return s.ok(body)
}

// atRevision splits "key@revision".
func atRevision(c call) (at place, id string) {
	at, id = c.place, "latest"
	if i := strings.LastIndexByte(c.name, '@'); i >= 0 {
		at.name, id = c.name[:i], c.name[i+1:]
	}
	return at, id
}

func (s *Server) getEntry(c call) reply {
	at, id := atRevision(c)
	found, known := s.current(at)
	switch {
	case id == "latest":
		if found.before != nil && s.variants.StaleReads > 0 && time.Since(found.at) < s.variants.StaleReads {
			found = *found.before
		}
	case !revisionForm.MatchString(id):
		return s.badRevision()
	default:
		i := slices.IndexFunc(s.keys[at], func(r revision) bool { return r.id == id })
		known = i >= 0
		if known {
			found = s.keys[at][i]
		}
	}
	if !known || found.deleted && !s.variants.ShowDeleted {
		return s.notFound()
	}
	return s.entry(at, found)
}

func (s *Server) createEntry(c call) reply {
	c.name = c.query.Get("id")
	if last, known := s.current(c.place); known && (!last.deleted || s.variants.DeletedExists) {
		return s.failure(cmp.Or(s.variants.KeyExists, invalidArgument), "")
	}
	return s.write(c)
}

func (s *Server) updateEntry(c call) reply {
	var sent struct {
		Etag string `json:"etag"`
	}
	if err := json.Unmarshal(c.body, &sent); err != nil || sent.Etag == "" || c.query.Has("allowMissing") {
		s.t.Errorf("the update of %q is not conditional", c.name)
	}
	last, known := s.current(c.place)
	switch {
	case !known || last.deleted && !s.variants.DeletedHasEtag:
		return s.notFound()
	case sent.Etag != s.etag(last) && !s.variants.IgnoreEtags:
		return s.failure(cmp.Or(s.variants.StaleEtag, Status{http.StatusConflict, "ABORTED"}), "")
	}
	return s.write(c)
}

func (s *Server) write(c call) reply {
	var e Entry
	if err := json.Unmarshal(c.body, &e); err != nil {
		return s.failure(invalidArgument, err.Error())
	}
	size := len(e.Value)
	if s.variants.MeasureSpaced {
		size = spacedSize(e.Value)
	}
	if s.variants.MeasureEscaped {
		size += 5 * (bytes.Count(e.Value, []byte("<")) + bytes.Count(e.Value, []byte(">")) +
			bytes.Count(e.Value, []byte("&")))
	}
	switch {
	case c.name == "" || max(len(c.name), len(c.store), len(c.scope)) > 50:
		return s.failure(invalidArgument, "A name is empty or too long.")
	case size == 0 || e.Value.Kind() == 'n' || size > 4<<20:
		return s.failure(invalidArgument, "The value is absent or too large.")
	case s.variants.MaxDepth > 0 && depth(e.Value) > s.variants.MaxDepth:
		return s.failure(invalidArgument, "The value is nested too deeply.")
	case len(e.Users) > 4 ||
		slices.ContainsFunc(e.Users, func(user string) bool { return !userForm.MatchString(user) }):
		return s.failure(invalidArgument, "The user ids are not valid.")
	case len(e.Attributes) > 300:
		return s.failure(invalidArgument, "The attributes are too large.")
	}
	return s.entry(c.place, s.land(c, revision{Entry: e}))
}

// named is the key that a delete or a revision list means.
func (s *Server) named(c call) (at place, valid bool) {
	if !s.variants.RevisionsEverywhere {
		return c.place, true
	}
	at, id := atRevision(c)
	return at, id == "latest" || revisionForm.MatchString(id)
}

func (s *Server) deleteEntry(c call) reply {
	var valid bool
	c.place, valid = s.named(c)
	if !valid {
		return s.badRevision()
	}
	if last, known := s.current(c.place); !known || last.deleted {
		return s.notFound()
	}
	s.land(c, revision{deleted: true})
	return reply{status: http.StatusOK}
}

// position sorts as text in the order of the listing.
func (s *Server) position(name string, reversed bool) string {
	text := []byte(name + "\x00")
	if reversed != s.variants.Backwards {
		for i := range text {
			text[i] ^= 0xff
		}
	}
	return fmt.Sprintf("%x", text)
}

func (s *Server) listRevisions(c call) reply {
	at, valid := s.named(c)
	if !valid {
		return s.badRevision()
	}
	rows := map[string]object{}
	for _, r := range s.keys[at] {
		rows[s.position(r.id, true)] = s.describe(at, at.name+"@"+r.id, r)
	}
	if len(rows) == 0 && !s.variants.EmptyStores {
		return s.notFound()
	}
	return s.page(c, "dataStoreEntries", 100, rows)
}

func (s *Server) listEntries(c call) reply {
	filter := filterForm.FindStringSubmatch(c.query.Get("filter"))
	if filter == nil {
		return s.failure(invalidArgument, "Invalid filter.")
	}
	rows, exists := map[string]object{}, s.variants.EmptyStores
	for at := range s.keys {
		exists = exists || at.store == c.store
		last, _ := s.current(at)
		if at.store == c.store && at.scope == c.scope && !last.deleted && strings.HasPrefix(at.name, filter[1]) {
			rows[s.position(at.name, false)] = object{"path": at.path("data-stores", at.name), "id": at.name}
		}
	}
	if !exists {
		return s.notFound()
	}
	return s.page(c, "dataStoreEntries", 256, rows)
}

func (s *Server) listStores(c call) reply {
	rows := map[string]object{}
	for at := range s.keys {
		rows[s.position(at.store, false)] = object{"id": at.store, "state": "ACTIVE"}
	}
	return s.page(c, "dataStores", 100, rows)
}
