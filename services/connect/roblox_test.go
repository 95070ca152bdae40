package connect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
	"github.com/keepblox-go/keepblox/services/opencloud"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
)

func TestRobloxURL(t *testing.T) {
	cloud := opencloudtest.New(t, opencloudtest.Variants{})
	t.Setenv(opencloud.BaseURLVariable, cloud.URL)
	t.Setenv(opencloud.APIKeyVariable, opencloudtest.APIKey)
	cloud.Plant("Players", "k", `{"coins":1}`)
	for query, want := range map[string]struct {
		value string
		burst int
	}{"": {`{"coins":1}`, 20}, "/?scope=other&rate=1000": {"", 200}} {
		backend, err := connect.Open(t.Context(), fmt.Sprint("roblox://", opencloudtest.Universe, query))
		if err != nil {
			t.Fatal(err)
		}
		defer backend.Close()
		burst := backend.Budget.Available(services.DataRead)
		entry, err := backend.Data.Get(t.Context(), services.Key{Store: "Players", Name: "k"})
		if err != nil || string(entry.Value) != want.value || burst != want.burst {
			t.Errorf("%q: read %s, %v, with a burst of %d", query, entry.Value, err, burst)
		}
	}
	for _, url := range []string{
		"roblox:1",
		"roblox://",
		"roblox://hunter2@1",
		"roblox://1?key=hunter2",
		"roblox://1?rate=hunter2",
		"roblox://0",
		"roblox://1?rate=0",
	} {
		if _, err := connect.Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", url, err)
		}
	}
}
