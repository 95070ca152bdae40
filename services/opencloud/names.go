package opencloud

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
)

const latest = "@latest"

var nameBytes = services.RobloxTraits().KeyBytes

// escape leaves no byte that a path gives a meaning to; url.PathEscape keeps ":" and "@".
func escape(segment string) string { return strings.ReplaceAll(url.QueryEscape(segment), "+", "%20") }

func checkName(what, name string, limit int) error {
	if err := names.Check(what, name, limit); err != nil {
		return refuse("%w", err)
	}
	if name == "." || name == ".." {
		return refuse("the %s %q cannot stand in a URL", what, name)
	}
	return nil
}

func checkScope(scope string) error {
	if scope == "-" {
		return refuse(`the scope "-" stands for all scopes`)
	}
	return checkName("scope", scope, nameBytes)
}

// collection is the path of a store's entries in one scope.
func collection(kind, store, scope string) (string, error) {
	path := "/" + kind + "/" + escape(store) + "/scopes/" + escape(scope) + "/entries"
	return path, cmp.Or(checkName("store's name", store, nameBytes), checkScope(scope))
}

// member is the path of one entry.
func member(kind string, key services.Key, scope string) (string, error) {
	path, err := collection(kind, key.Store, scope)
	return path + "/" + escape(key.Name), cmp.Or(err, checkName("key", key.Name, nameBytes))
}

// eitherSpelling runs a call on a key that may contain "@". For some calls Roblox does not say
// whether it reads what follows the "@" as a revision. If it does, it rejects that as invalid, and
// the call is repeated with "@latest" appended.
func eitherSpelling(key services.Key, call func(suffix string) error) error {
	if strings.Contains(key.Name, latest) {
		return refuse("Roblox may take the key %q for a revision of another", key.Name)
	}
	err := call("")
	if invalid(err) && strings.Contains(key.Name, "@") {
		return call(latest)
	}
	return err
}

// versionOf names a write by its revision id and its etag, which are not promised to be equal.
func versionOf(revision, etag string) services.Version {
	if revision == etag {
		return services.Version(etag)
	}
	return services.Version(revision + "|" + etag)
}

func splitVersion(v services.Version) (revision, etag string) {
	if revision, etag, differ := strings.Cut(string(v), "|"); differ {
		return revision, etag
	}
	return string(v), string(v)
}
