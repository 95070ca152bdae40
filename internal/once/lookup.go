package once

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Use says how many of a change's ids have taken effect on a key. A change has two at most: the
// caller's own, and a receipt.
type Use uint8

const (
	// Unused means that none has, or that the change has no id. The change is applied.
	Unused Use = iota
	// PartlyUsed means that the change is a repeat under one id. Its other id must be listed too.
	PartlyUsed
	// Used means that the change is a repeat, and that there is nothing to store.
	Used
)

// Lists are the places in which a key remembers ids.
type Lists struct {
	Receipts wire.IDs
	// Mail lists the ids of the letters that were ever queued. It is the only trace of a letter that
	// an older release handled, so a call must check it. A letter is in it itself, and leaves it nil.
	Mail *wire.Queue
}

// ListsOf returns the lists that a call must check in a record.
func ListsOf(r wire.Record) Lists { return Lists{r.SessionState().Receipts, &r.Mail} }

// sentAsLetter reports whether an id counts as used if the mail lists it. While its letter still waits
// and will check the receipts itself, whichever of the letter and the call comes first is applied.
func (l Lists) sentAsLetter(id string) bool {
	waits := func(letter wire.Letter) bool { return slices.Contains(letter.IDs(), id) }
	return l.Mail != nil && names.IsCallID(id) && !slices.ContainsFunc(l.Mail.Letters, waits)
}

// Lookup tells whether ids are used. It remembers what the archive has said, so that an actor can ask
// in its turn and leave the archive to another task. The zero value is ready, and is for one key.
type Lookup struct {
	answers  map[entry]answer
	archived []string
}

// KnowArchived gives the receipts that the caller has archived itself. A back end that goes back to a
// backup loses them, and would then say that they are unused.
func (l *Lookup) KnowArchived(ids []string) { l.archived = ids }

type entry struct {
	kind wire.IDKind
	id   string
}

// answer is whether the archive held an id when a list had given it so many. "No" holds only until it grows.
type answer struct {
	archived int64
	found    bool
}

// Search is what a Lookup still needs from the archive.
type Search []question

type question struct {
	entry
	answer
}

// Use returns the use of some ids. It is certain only if the search is empty. Otherwise run that
// search, pass it to Learn, and ask again.
func (l *Lookup) Use(lists Lists, ids []string) (use Use, search Search) {
	used := 0
	for _, id := range ids {
		listed, open := l.listed(wire.ReceiptIDs, lists.Receipts, id, nil)
		if !listed && lists.sentAsLetter(id) {
			listed, open = l.listed(wire.MailIDs, lists.Mail.Seen.IDs, id, open)
		}
		if listed {
			used++
		} else {
			search = append(search, open...)
		}
	}
	switch used {
	case 0:
		return Unused, search
	case len(ids):
		return Used, search
	}
	return PartlyUsed, search
}

// listed reports whether an id is known to be in a list or in its archive. If that is not known, it
// adds the question to a search.
func (l *Lookup) listed(kind wire.IDKind, list wire.IDs, id string, search Search) (bool, Search) {
	last := l.answers[entry{kind, id}]
	if last.found || list.Has(id) || kind == wire.ReceiptIDs && slices.Contains(l.archived, id) {
		return true, search
	}
	if last.archived != list.Archived {
		search = append(search, question{entry{kind, id}, answer{archived: list.Archived}})
	}
	return false, search
}

// SearchFor returns all that Use needs from the archive to judge some letters.
func (l *Lookup) SearchFor(receipts wire.IDs, letters []wire.Letter) (all Search) {
	for _, letter := range letters {
		_, search := l.Use(Lists{Receipts: receipts}, letter.IDs())
		all = append(all, search...)
	}
	return all
}

// Run asks the archive, and keeps the answers in the search.
func (s Search) Run(op *ops.Op, key services.Key) error {
	return op.Parallel(len(s), ops.FanOut, func(op *ops.Op, i int) (err error) {
		s[i].found, err = Archived(op, key, s[i].kind, s[i].id)
		return err
	})
}

// Learn takes in a search that has run without an error.
func (l *Lookup) Learn(search Search) {
	for _, q := range search {
		if l.answers == nil {
			l.answers = map[entry]answer{}
		}
		l.answers[q.entry] = q.answer
	}
}

// Find is Use for a task that may wait for the archive.
func Find(op *ops.Op, key services.Key, lists Lists, ids []string) (Use, error) {
	var lookup Lookup
	_, search := lookup.Use(lists, ids)
	if err := search.Run(op, key); err != nil {
		return Unused, err
	}
	lookup.Learn(search)
	use, _ := lookup.Use(lists, ids)
	return use, nil
}
