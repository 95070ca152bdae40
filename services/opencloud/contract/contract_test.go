package contract

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/services/opencloud/internal/traffic"
)

func TestRecordedTrafficKeepsTheContract(t *testing.T) {
	spec := loadContract(t)
	folder := os.Getenv(traffic.FolderVariable)
	if folder == "" {
		t.Skip("run `make test`, which records the traffic that this checks")
	}
	checked := 0
	err := traffic.Replay(folder, func(e traffic.Exchange) {
		checked++
		if err := validate(t.Context(), spec, e); err != nil {
			t.Errorf("in %s, %s %s breaks the contract: %.2000s", e.Test, e.Method, e.URI, err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if checked == 0 {
		t.Fatalf("no traffic was recorded in %s", folder)
	}
	t.Logf("checked %d exchanges", checked)
}

func TestValidationCatchesWhatBreaksTheContract(t *testing.T) {
	const (
		entries = "/cloud/v2/universes/{universe_id}/data-stores/{data_store_id}/scopes/{scope_id}/entries"
		entry   = entries + "/{entry_id}"
	)
	spec := loadContract(t)
	params := map[string]string{"universe_id": "1", "data_store_id": "S", "scope_id": "global", "entry_id": "k"}
	for _, c := range []struct{ method, template, query, body, answer, want string }{
		{"PATCH", entry, "", `{"value":1,"etag":"a"}`, `{"state":"ACTIVE"}`, ""},
		{"PUT", entry, "", ``, `{}`, "no such operation"},
		{"GET", entries, "nextPageToken=a", ``, `{}`, "no parameter"},
		{"GET", entries, "maxPageSize=many", ``, `{}`, "maxPageSize"},
		{"PATCH", entry, "", `{"value":1,"userIds":[]}`, `{}`, "no member"},
		{"PATCH", entry, "", `{"value":1,"attributes":[]}`, `{}`, "request body"},
		{"PATCH", entry, "", `{"value":1,"revisionId":"a"}`, `{}`, "readOnly"},
		{"GET", entry, "", ``, `{"state":"GONE"}`, "response body"},
	} {
		err := validate(t.Context(), spec, traffic.Exchange{
			Method: c.method, URI: "/?" + c.query, Template: c.template, Params: params,
			Header:        http.Header{"Content-Type": {"application/json"}},
			ContentLength: int64(len(c.body)), Body: []byte(c.body),
			Status: http.StatusOK, Answer: []byte(c.answer),
		})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
