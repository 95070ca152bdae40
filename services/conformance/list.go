package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/services"
)

var listChecks = []check{
	{"list/pages give every key once", listPages},
	{"list/a prefix is plain text", listPrefix},
	{"list/values come with their entries", listValues},
	{"list/deleting listed keys skips no others", listWhileDeleting},
	{"list/stores are named while they hold a key", listStores},
}

// list reads a whole listing, and calls each, if any, as the items arrive.
func (t *trial) list(l services.Listing, each func(services.Item)) (names []string) {
	l.Store = t.Prefix
	t.pages(func(cursor string) string {
		l.Cursor = cursor
		page, err := t.B.Data.List(t.ctx, l)
		t.ok(err, "List")
		t.require(len(page.Items) <= l.Limit, "a page has %d items; the limit was %d", len(page.Items), l.Limit)
		for _, item := range page.Items {
			names = append(names, item.Name)
			if each != nil {
				each(item)
			}
		}
		return page.Next
	})
	return names
}

func (t *trial) fill(names []string) {
	for i, name := range names {
		t.put(t.key(name), "", number(i))
	}
}

var sixNames = []string{"k3", "k1", "k10", "j", "k2", "l"}

func listPages(t *trial) {
	t.sameNames("an unknown store", t.list(services.Listing{Limit: 10}, nil), nil)
	t.fill(sixNames)
	t.put(t.keyIn("2", "stranger"), "", number(1))
	gone := t.key("k15")
	t.ok(t.A.Data.Delete(t.ctx, gone, t.put(gone, "", number(1))), "Delete")
	for _, limit := range []int{1, 3, 4, 100} {
		t.sameNames(fmt.Sprint("pages of ", limit), t.list(services.Listing{Limit: limit}, nil), sixNames)
	}
}

func listPrefix(t *trial) {
	t.fill(oddNames)
	for _, prefix := range []string{"", "a", "A", "a%", "a_", `a\`, "a*", "a'", "a/", "玩", "\U0010FFFF", "none"} {
		want := slices.DeleteFunc(slices.Clone(oddNames), func(name string) bool {
			return !strings.HasPrefix(name, prefix)
		})
		t.sameNames(fmt.Sprintf("the prefix %q", prefix), t.list(services.Listing{Prefix: prefix, Limit: 8}, nil), want)
	}
}

func listValues(t *trial) {
	writes, versions := map[string]services.Write{}, map[string]services.Version{}
	for i, name := range sixNames {
		w := labelled(t.key(name))
		w.Value, w.UserIDs = number(i), []int64{int64(i + 1)}
		writes[name], versions[name] = w, t.write(t.A, w)
	}
	names := t.list(services.Listing{Limit: 4, Values: true}, func(item services.Item) {
		t.isEntry("the item "+item.Name, item.Entry, versions[item.Name], writes[item.Name].Value)
		t.hasMetadata(item.Entry, writes[item.Name])
	})
	t.sameNames("the listing", names, sixNames)
}

func listWhileDeleting(t *trial) {
	t.fill(sixNames)
	names := t.list(services.Listing{Limit: 2}, func(item services.Item) { t.erase(t.key(item.Name)) })
	t.sameNames("the listing", names, sixNames)
}

func listStores(t *trial) {
	stores := func() []string {
		names, err := t.B.Data.Stores(t.ctx)
		t.ok(err, "Stores")
		return t.ours(names)
	}
	first, second := t.keyIn("a", "k"), t.keyIn("é%", "k")
	t.sameNames("the stores at first", stores(), nil)
	t.put(first, "", number(1))
	t.put(t.keyIn("a", "k2"), "", number(1))
	version := t.put(second, "", number(1))
	t.sameNames("the stores", stores(), []string{first.Store, second.Store})
	if !t.hourly() {
		t.ok(t.A.Data.Delete(t.ctx, second, version), "Delete")
		t.sameNames("the stores after one was emptied", stores(), []string{first.Store})
	}
}
