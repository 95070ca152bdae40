package main

import (
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/admin"
)

// watcher shows progress on standard error, and names the first keys that are skipped.
func (a *app) watcher() admin.Watcher {
	const named = 1000
	terminal := isTerminal(a.stderr.to)
	skipped, every := 0, 10*time.Second
	if terminal {
		every = time.Second / 4
	}
	return admin.Watcher{
		Progress: func(t admin.Tally) {
			if time.Since(a.progressAt) < every {
				return
			}
			a.progressAt, a.progressed = time.Now(), terminal
			text := fmt.Sprintf("%d keys so far", t.Done+t.Unchanged+t.Skipped)
			if terminal {
				_ = a.stderr.raw([]byte("\r" + text))
			} else {
				fmt.Fprintln(a.stderr, text)
			}
		},
		Skipped: func(store, key string, why error) {
			skipped++
			if skipped <= named {
				a.endProgress()
				fmt.Fprintf(a.stderr, "skipped %q in %q: %v\n", key, store, why)
			}
		},
	}
}

func (a *app) endProgress() {
	if a.progressed {
		a.progressed = false
		fmt.Fprintln(a.stderr)
	}
}
