package main

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

func TestBackingUp(t *testing.T) {
	s := newShell(t)
	s.run(exitFailed, "backup", "monday.db").says("does not exist")
	s.given(annLine).run(exitOK, "import", "Players", "-")
	s.run(exitOK, "backup", "monday.db").prints("Keys backed up to monday.db: 1.\n")
	s.run(exitUsage, "backup", "monday.db").says("already exists")
	s.run(exitUsage, "backup", "keepblox.db").says("already exists")
	s.run(exitOK, "export", "Players", "--backend", "sqlite:monday.db").prints(annLine)
}

func TestACopyIsRefusedBesideAStalledServer(t *testing.T) {
	s := newShell(t)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	backend, err := connect.Open(t.Context(), "sqlite:keepblox.db")
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	// The next beat is overdue at once, and this process keeps the server's lock.
	beat := services.Beat{Server: "eu1", Seq: 1, Interval: time.Nanosecond}
	if _, err := backend.Beats.Beat(t.Context(), beat); err != nil {
		t.Fatal(err)
	}
	s.run(exitRefused, "copy", "--to", "sqlite:new.db").says("eu1", "still exists", "--live").prints("")
	if files, _ := filepath.Glob("new*"); len(files) > 0 {
		t.Errorf("these were created: %v", files)
	}
	s.run(exitOK, "copy", "--to", "sqlite:new.db", "--live").
		prints("Copied, without later play: 1, already there: 0, skipped: 0.\n")
}
