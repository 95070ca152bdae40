package admin

// Tally counts the keys of a long operation.
type Tally struct {
	// Done counts keys that were exported, stored or changed.
	Done int `json:"done"`
	// Unchanged counts keys that needed nothing, as in a second run.
	Unchanged int `json:"unchanged"`
	// Skipped counts keys that were left out. Each went to Watcher.Skipped.
	Skipped int `json:"skipped"`
	// Foreign counts values that are not profiles and were moved as they are.
	Foreign int `json:"foreign,omitzero"`
	// Outgoing counts moved profiles with undelivered transfers; see [Client.Rescue].
	Outgoing int `json:"outgoing,omitzero"`
}

// Watcher follows a long operation. Its functions may be nil, and are called one at a time.
type Watcher struct {
	// Progress is called after each page.
	Progress func(Tally)
	// Skipped is told of a key that was left out. The operation goes on.
	Skipped func(store, key string, why error)
}

// counter keeps a long operation's tally, and tells its watcher.
type counter struct {
	Tally
	Watcher
}

func (c *counter) count(store string, lines []line) {
	for _, line := range lines {
		switch {
		case line.skipped != nil:
			c.Tally.Skipped++
			if c.Watcher.Skipped != nil {
				c.Watcher.Skipped(store, line.Key, line.skipped)
			}
			continue
		case line.unchanged:
			c.Unchanged++
		default:
			c.Done++
		}
		if line.Foreign {
			c.Foreign++
		}
		if len(line.record.Meta.Own.Outbox) > 0 {
			c.Outgoing++
		}
	}
	if c.Progress != nil {
		c.Progress(c.Tally)
	}
}
