package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/admin/internal/parts"
)

const ok = http.StatusOK

type wallet struct{ Coins uint64 }

func TestSearchPagesThroughAPrefix(t *testing.T) {
	s := newSite(t, Options{})
	for i := range pageItems + 1 {
		s.plant(fmt.Sprintf("user_%02d", i), record(`{}`))
	}
	s.plant("zed", record(`{}`))
	s.get("stores", ok, `["Players"]`)
	first := decoded[admin.Page[string]](s.get("keys?store=Players&prefix=user_", ok))
	if len(first.Items) != pageItems {
		t.Errorf("the first page has %d keys", len(first.Items))
	}
	s.get("keys?store=Players&prefix=user_&cursor="+url.QueryEscape(first.Next), ok, `{"items":["user_50"]}`)
	s.get("keys", http.StatusBadRequest)
}

func TestProfileAndSizes(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", record(`{"ID":18446744073709551615,"Bag":{"a/b":"1234567890123456789012","c":1.50}}`))
	s.get("profile?"+ann, ok, `"ID":18446744073709551615`, `"c":1.50`,
		`[{"name":"Bag","bytes":41,"object":true},{"name":"ID","bytes":20,"object":false}]`)
	s.get("sizes?path=Bag&"+ann, ok, `{"bytes":41,"fields":[{"name":"a/b","bytes":24,`)
	s.get("sizes?path=Box&"+ann, http.StatusNotFound, "Box")
	s.get("profile?store=Players&key=bob", http.StatusNotFound)
	s.get("profile?version=nope&"+ann, http.StatusNotFound)
}

func TestLongAnswersAreCutAndCounted(t *testing.T) {
	var members []string
	for i := range mostChanges + 5 {
		members = append(members, fmt.Sprintf(`"f%d":1`, i))
	}
	object := []byte("{" + strings.Join(members, ",") + "}")
	if s := sizesOf(parts.Of(object)); len(s.Fields) != mostFields || s.Others != len(members)-mostFields {
		t.Errorf("%d fields and %d others", len(s.Fields), s.Others)
	}
	if d := diffOf(admin.Compare([]byte(`{}`), object)); len(d.Changes) != mostChanges || d.Total != len(members) {
		t.Errorf("%d changes of %d", len(d.Changes), d.Total)
	}
}

func TestAValueThatIsNoProfileIsShownAndQuarantined(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", `{"coins":5}`)
	s.get("profile?"+ann, ok, `"problem":`, `"stored":"{\"coins\":5}"`)
	if _, err := gameOn[wallet](s).Load(t.Context(), "ann"); !errors.Is(err, keepblox.ErrForeign) {
		t.Fatal(err)
	}
	s.get("quarantine?store=Players", ok, `"key":"ann"`, `"value":{"coins":5}`)
}

func TestEditIsPreviewedGuardedAndAppliedOnce(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", record(`{"Coins":9007199254740993}`))
	patch := func(was string) string {
		return `[{"op":"test","path":"/Coins","value":` + was + `},` +
			`{"op":"replace","path":"/Coins","value":9223372036854775807}]`
	}
	s.post("edit", []string{"patch", patch("9007199254740992")}, http.StatusUnprocessableEntity, "test failed")
	edit := []string{"patch", patch("9007199254740993"), "id", "one"}
	s.post("edit/preview", edit, ok, `"before":9007199254740993,"after":9223372036854775807`)
	s.post("edit", edit, ok, `"repeat":false`)
	s.post("edit", edit, ok, `"repeat":true`)
	if got := s.data("ann"); got != `{"Coins":9223372036854775807}` {
		t.Error(got)
	}
	const retype = `{"store":"Players","key":"ann",` +
		`"patch":"[{\"op\":\"replace\",\"path\":\"/Coins\",\"value\":true}]","force":%t}`
	s.expect(s.request("/api/edit", fmt.Sprintf(retype, false)), http.StatusUnprocessableEntity)
	s.expect(s.request("/api/edit", fmt.Sprintf(retype, true)), ok)
}

func TestAnOnlinePlayerIsFoundEditedAndRestored(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", record(`{"Coins":5}`))
	p := must(gameOn[wallet](s).Load(t.Context(), "ann"))
	server := decoded[[]admin.Server](s.get("servers", ok))[0].ID
	s.get("profile?"+ann, ok, `"server":"`+server+`"`)
	s.post("edit", []string{"patch", `[{"op":"replace","path":"/Coins","value":7}]`}, ok, `"online":true`)
	if err := p.Purchase(t.Context(), "r1", func(w *wallet) error { w.Coins *= 10; return nil }); err != nil {
		t.Fatal(err)
	}
	versions := decoded[admin.Page[admin.Revision]](s.get("history?"+ann, ok, `"cause":`, `"writer":"`+server)).Items
	oldest := versions[len(versions)-1].Version
	s.get("profile?version="+oldest+"&"+ann, ok, `"data":{"Coins":5}`)
	s.get("diff?to=current&from="+oldest+"&"+ann, ok, `{"changes":[{"path":"/Coins","before":5,"after":70}],"total":1}`)
	s.post("restore/preview", []string{"version", oldest}, ok, `"purchasesSince":["r1"]`, `"holder":"`+server)
	if p.Err() != nil {
		t.Fatalf("the session ended before the restore: %v", p.Err())
	}
	s.post("restore", []string{"version", oldest}, ok, `"before":70,"after":5`)
	s.get("profile?"+ann, ok, `"data":{"Coins":5}`, `"receipts":["r1"]`)
}

func TestMailIsSentOnceAndEraseRemovesItAll(t *testing.T) {
	s := newSite(t, Options{})
	for range 2 {
		s.post("send", []string{"body", `{"Gift":9007199254740993}`, "id", "gift"}, ok)
	}
	if answer := s.get("profile?"+ann, ok); strings.Count(answer, `"body":{"Gift":9007199254740993}`) != 1 {
		t.Error(answer)
	}
	s.get("audit?"+ann, ok, `"operator":"ada"`, `"action":"send"`, `"key":"ann"`)
	s.get("audit?store=Players&key=bob", ok, `"items":[]`)
	s.post("erase", []string{"confirm", "ann"}, ok, `"record":true`)
	s.get("profile?"+ann, http.StatusNotFound)
	s.get("history?"+ann, http.StatusNotFound)
	if log := s.get("audit", ok, `"action":"erase"`); strings.Contains(log, `"ann"`) {
		t.Errorf("the log names the erased player: %s", log)
	}
}

func TestAServersOpenKeysAreListed(t *testing.T) {
	s := newSite(t, Options{})
	s.beat("game-1", 2)
	s.get("servers", ok, `"id":"game-1"`, `"state":"alive"`)
	s.get("open?server=game-1", ok, `"key":"user_0000000"`, `"key":"user_0000001"`)
}

func TestAnUnknownOutcomeIsMarkedWhateverElseItMatches(t *testing.T) {
	w := httptest.NewRecorder()
	refuse(w, &keepblox.Error{Op: "edit", Err: errors.Join(admin.ErrRefused, keepblox.ErrUnknownOutcome)})
	if p := decoded[problem](w.Body.String()); w.Code != http.StatusGatewayTimeout || !p.UnknownOutcome {
		t.Errorf("%d %+v", w.Code, p)
	}
}

// tradeAway starts a player with 5 coins, who trades them all away.
func (s *site) tradeAway(key string) {
	s.plant(key, record(`{"Coins":5}`))
	ctx, wallets := s.t.Context(), gameOn[wallet](s)
	giver, taker := must(wallets.Load(ctx, key)), must(wallets.Load(ctx, "taker"))
	err := keepblox.Trade(ctx, giver, taker, func(from, to *wallet) error {
		from.Coins, to.Coins = 0, from.Coins
		return nil
	})
	if err := errors.Join(err, giver.Release(ctx)); err != nil {
		s.t.Fatal(err)
	}
}

func TestARestoreAcrossATradeMustBeForced(t *testing.T) {
	s := newSite(t, Options{})
	s.tradeAway("ann")
	versions := decoded[admin.Page[admin.Revision]](s.get("history?"+ann, ok)).Items
	oldest := versions[len(versions)-1].Version
	s.post("restore/preview", []string{"version", oldest}, ok, `"exchanges":"yes"`)
	s.post("restore", []string{"version", oldest}, http.StatusUnprocessableEntity, "a trade or a transfer")
	forced := fmt.Sprintf(`{"store":"Players","key":"ann","version":%q,"force":true}`, oldest)
	s.expect(s.request("/api/restore", forced), ok, `"before":0,"after":5`)
}

func TestMailWithAReceiptIsAPurchase(t *testing.T) {
	s := newSite(t, Options{})
	s.plant("ann", record(`{}`))
	s.post("send", []string{"body", `{"Gems":5}`, "id", "one", "receipt", "order-9"}, ok)
	s.get("profile?"+ann, ok, `"kind":"purchase"`, `"receipt":"order-9"`)
}
