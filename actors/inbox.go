package actors

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/wire"
)

// inbox holds the letters that a session has yet to offer to its handler. Each is offered once in a
// session. One that the handler does not take stays in the record for a later session.
type inbox struct {
	letters []wire.Letter
	// deferred are letters whose handlers have found the outbox full. They are offered again after a delivery.
	deferred []wire.Letter
	newest   int64 // the index of the last letter that was seen
	paused   bool
	limit    int         // of the next batch
	lookup   once.Lookup // what the archive has said about the letters' ids
	// searched is when lookup was last found to know all that the letters need.
	searched searchScope
}

// searchScope is the size of the archive and the index of the newest letter. While neither changes, no
// letter needs a new search.
type searchScope struct{ archived, newest int64 }

// take adds the new letters of a stored queue.
func (i *inbox) take(stored *wire.Queue) {
	if stored.Last <= i.newest {
		return
	}
	for _, letter := range stored.Letters {
		if letter.Body != nil && letter.Index > i.newest {
			i.letters = append(i.letters, letter)
		}
	}
	i.newest = stored.Last
}

// ready reports whether there is a letter to offer now.
func (i *inbox) ready() bool { return len(i.letters) > 0 && !i.paused }

// isPast reports whether every letter up to an index has been offered.
func (i *inbox) isPast(index int64) bool {
	return i.newest >= index && (len(i.letters) == 0 || i.letters[0].Index > index)
}

// beforePatch returns the letters up to the first that is an operator's patch.
func (i *inbox) beforePatch() []wire.Letter {
	if n := slices.IndexFunc(i.letters, func(l wire.Letter) bool { return l.Label.Patch }); n >= 0 {
		return i.letters[:n]
	}
	return i.letters
}

// search returns what the archive must be asked before any letter is offered, or nil. archived is what
// the session has put there itself.
func (i *inbox) search(receipts wire.IDs, archived []string) once.Search {
	i.lookup.KnowArchived(archived)
	now := searchScope{receipts.Archived, i.newest}
	if receipts.Archived == 0 || i.searched == now {
		return nil
	}
	search := i.lookup.SearchFor(receipts, i.letters)
	if search == nil {
		i.searched = now
	}
	return search
}

// offered drops the first letters, and sets the limit of the next batch.
func (i *inbox) offered(result typed.Offered) {
	i.letters, i.limit = i.letters[result.Count:], result.Limit
	i.deferred = append(i.deferred, result.Deferred...)
	if len(i.letters) == 0 {
		i.letters, i.limit, i.lookup = nil, 0, once.Lookup{}
	}
}

// retryDeferred puts the deferred letters first in line.
func (i *inbox) retryDeferred() {
	if len(i.deferred) > 0 {
		i.letters, i.deferred, i.searched = slices.Concat(i.deferred, i.letters), nil, searchScope{}
	}
}

func (i *inbox) pause() { i.paused = true }

// resume ends a pause, and takes in the answers of a search, if there was one.
func (i *inbox) resume(search once.Search) {
	i.paused = false
	i.lookup.Learn(search)
}
