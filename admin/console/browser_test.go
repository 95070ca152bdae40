//go:build unix

package console

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/admin/internal/browser"
)

func TestInABrowserTextStaysTextAndNumbersStayExact(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><script>alert(1)</script>`
	const key = markup + `&key=#%`
	s := newSite(t, Options{Label: markup})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	b := browser.Open(t)
	data := func(id string) string {
		return `{"` + markup + `":"` + markup + `\u202e",` +
			`"Items":[{"__proto__":-9223372036854775807,"a/b~":` + id + `}]}`
	}
	s.plant(key, record(data("9007199254740993")))
	s.beat(markup, 0)
	asText := func(selector string) {
		t.Helper()
		b.See(selector, markup)
		if n := b.Eval(`document.body.querySelectorAll("script, img:not(.brand img)").length`); n != "0" {
			t.Fatalf("%s: a player's text made %s elements", selector, n)
		}
	}

	b.Visit(server.URL + "/#token=" + s.Token())
	asText(".keys a")
	if address := b.Eval("location.href"); strings.Contains(address, s.Token()) {
		t.Errorf("the token is still in %s", address)
	}
	got := b.Eval(`Promise.try(() => document.createElement("p").innerHTML = "x").catch((e) => e.name)`)
	if got != `"TypeError"` {
		t.Errorf("the policy lets the page write markup: %s", got)
	}
	b.Click(".keys a", key)
	for _, place := range []string{"h1", ".name", ".value", ".sizes"} {
		asText(place)
	}
	b.See(".value", `\u202e`)
	b.Click(".toggle", "Items")
	b.Click(".inside .toggle", "")
	b.See(".value", "-9223372036854775807")

	// The guard tests the whole item, so the edit lands only if all its digits came back.
	edit := func(from, to string) {
		t.Helper()
		b.With(".leaf", from, `e.querySelector(".actions button").click()`)
		b.Enter(to)
		b.Click("dialog[open] button", "Apply")
	}
	edit("9007199254740993", "9223372036854775807")
	b.See(".leaf", "~9223372036854775807")
	if got := s.data(key); !strings.Contains(got, `{"__proto__":-9223372036854775807,"a/b~":9223372036854775807}`) {
		t.Fatalf("the edit stored %s", got)
	}

	// A change in the last digit of another field of the item makes the view stale.
	s.post("edit", []string{
		"key", key,
		"patch", `[{"op":"replace","path":"/Items/0/__proto__","value":-9223372036854775806}]`,
	}, ok)
	edit("~9223372036854775807", "1")
	b.See("dialog[open] footer", "has changed since this page read it")
	b.Click("dialog[open] button", "Cancel")

	b.Click(".title button", "Send mail")
	b.Enter(`["` + markup + `", 9007199254740995]`)
	b.Click("dialog[open] button", "Send")
	b.See(".tabs .badge", "1")
	b.Click(".tabs a", "Mail")
	asText("td")
	b.See("td", "9007199254740995")

	b.Click(".tabs a", "History")
	b.Click(".timeline li:last-child [name=from]", "")
	b.See(".before", "9007199254740993")
	b.See(".after", "9223372036854775807")
	b.See(".gap", "+9,214,364,837,600,034,814")
	b.Click(".ends button", "Restore A")
	b.See("dialog[open] .preview", "9007199254740993")
	b.Click("dialog[open] .primary", "Restore")
	b.Click("dialog[open] button", "Close")
	if got := s.data(key); got != data("9007199254740993") {
		t.Fatalf("the restore stored %s", got)
	}

	b.Click("#top a", "Servers")
	asText("td:has(+ td .badge) a")
	b.Click("#top a", "Audit log")
	b.See("td", "restore")
	asText("td a")
	b.Click("td a", key)
	b.Click(".title button", "Erase")
	b.Enter(markup)
	b.See("dialog[open] .danger:disabled", "")
	b.Enter(key)
	b.Click("dialog[open] .danger", "")
	b.See(".detail", "Nothing is stored")
}

func TestInABrowserAFoldedProfileIsWholeAndItsLargeItemsAreGuarded(t *testing.T) {
	s := newSite(t, Options{})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	var members []string
	for i := range 250 {
		members = append(members, fmt.Sprintf(`"long name %03d":%d`, i*7%250, 1<<53+1+2*i))
	}
	large := `"Log":[` + strings.Repeat("1234567,\n", 3000) + `0]`
	data := `{"Map":{"__proto__":1,` + strings.Join(members, ",") + `},` +
		`"Pets":[{"Id":"cat",` + large + `},{"Id":"dog",` + large + `}]}`
	s.plant("ann", record(data))
	b := browser.Open(t)
	b.Visit(server.URL + "/#token=" + s.Token())
	b.Click(".keys a", "ann")
	whole := decoded[string](b.Eval(`import("./api.js")` +
		`.then((api) => api.get("profile", {store: "Players", key: "ann"}))` +
		`.then((p) => JSON.stringify(p.data))`))
	if changes := admin.Compare([]byte(data), []byte(whole)); len(changes) > 0 {
		t.Errorf("the page has other data: %.300s", changes)
	}
	b.Click(".toggle", "251 fields")
	b.Click(".toggle", "long name 099 … long name 198")
	b.See(".leaf", fmt.Sprint("long name 105", 1<<53+1+2*15))

	b.Click(".toggle", "Pets")
	s.post("edit", []string{"patch", `[{"op":"remove","path":"/Pets/0"}]`}, ok)
	b.With(".inside .line", "cat", `e.querySelector(".actions button:last-child").click()`)
	b.See("dialog[open] .preview", "has changed since this page read it")
}

func TestInABrowserARestoreAcrossATradeMustBeForced(t *testing.T) {
	s := newSite(t, Options{})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.tradeAway("ann")
	b := browser.Open(t)
	b.Visit(server.URL + "/#token=" + s.Token())
	b.Click(".keys a", "ann")
	b.Click(".tabs a", "History")
	b.Click(".timeline li:last-child [name=from]", "")
	b.See(".before", "5")
	b.Click(".ends button", "Restore A")
	b.See("dialog[open] strong", "can duplicate")
	b.See("dialog[open] .primary:disabled", "")
	b.Click("dialog[open] .check input", "")
	b.Click("dialog[open] .primary", "Restore")
	b.Click("dialog[open] button", "Close")
	if got := s.data("ann"); got != `{"Coins":5}` {
		t.Fatalf("the restore stored %s", got)
	}
}
