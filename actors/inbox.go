package actors

import (
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// inbox holds the letters that a session has yet to offer to its handler. Each is offered once in a
// session. One that the handler does not take stays in the record for a later session.
type inbox struct {
	letters task.Queue[wire.Letter]
	newest  int64 // the index of the last letter that was seen
	paused  bool
	// searches holds, by receipt, what the archive has said about the receipts that letters carry.
	searches map[string]search
}

// search is whether the archive held a receipt when it had a certain size.
type search struct {
	size  int64
	found bool
}

// take adds the new letters of a stored queue.
func (i *inbox) take(stored *wire.Queue) {
	if stored.Last <= i.newest {
		return
	}
	for _, letter := range stored.Letters {
		if letter.Body != nil && letter.Index > i.newest {
			i.letters.Push(letter)
		}
	}
	i.newest = stored.Last
}

// ready reports whether there is a letter to offer now.
func (i *inbox) ready() bool { return i.letters.Len() > 0 && !i.paused }

func (i *inbox) peek() wire.Letter { return i.letters.Peek() }

func (i *inbox) pop() {
	i.letters.Pop()
	if i.letters.Len() == 0 {
		i.searches = nil
	}
}

// granted reports whether the profile has had a receipt, if that can be told without a search of
// the archive. A search that found nothing holds only until more receipts are archived.
func (i *inbox) granted(receipt string, receipts wire.IDs) (granted, known bool) {
	last := i.searches[receipt]
	granted = last.found || receipts.Has(receipt)
	return granted, granted || receipt == "" || last.size == receipts.Archived
}

func (i *inbox) pause() { i.paused = true }

// resume ends a pause, and replaces what is known from the archive.
func (i *inbox) resume(searches map[string]search) { i.paused, i.searches = false, searches }
