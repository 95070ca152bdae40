package wire

import (
	"fmt"
	"hash/fnv"
	"slices"
)

// A back end can go back to an earlier state, as when a database is restored from a backup. A session
// that is still open then knows a newer record than the key holds, and stores it again. Meanwhile
// others may have queued letters, under indices that the session has already seen on other letters.

// LetterPrint tells a letter from all others of its key, whatever its index.
type LetterPrint uint64

func (l Letter) print() LetterPrint {
	hash, label := fnv.New64a(), l.Label
	fmt.Fprintf(hash, "%q %q %q %t %t", label.ID, label.Receipt, label.Token, label.Returned, label.Patch)
	if label.ID+label.Receipt+label.Token == "" {
		fmt.Fprint(hash, l.Index) // other libraries' letters have nothing else
	}
	return LetterPrint(hash.Sum64())
}

// RemovedIn returns the letters of the queue that a later state of it lacks.
func (q Queue) RemovedIn(later Queue) (removed []LetterPrint) {
	if len(q.Letters) == 0 {
		return nil
	}
	queued := later.indices()
	for _, letter := range q.Letters {
		if !queued[letter.Index] {
			removed = append(removed, letter.print())
		}
	}
	return removed
}

// Behind reports whether a record that a session holds lacks a write that the session knows of.
func (r Record) Behind(known Record, s Session) bool {
	if r.Stamp(s) < known.Stamp(s) || r.Mail.Last < known.Mail.Last {
		return true
	}
	// Only the holder removes letters, so those that it knows of must all be in their places.
	for i, letter := range known.Mail.Letters[:min(len(known.Mail.Letters), len(r.Mail.Letters))] {
		if now := r.Mail.Letters[i]; now.Index == letter.Index && now.print() != letter.print() {
			return true
		}
	}
	return false
}

// Replayed returns the record to store over one that is Behind it. It has the letters of both, except
// for those that the session has removed.
func (r Record) Replayed(behind Record, removed []LetterPrint) Record {
	seen := setOf(removed)
	for _, letter := range r.Mail.Letters {
		seen[letter.print()] = true
	}
	r.Mail.Letters = slices.Clip(r.Mail.Letters)
	for _, letter := range behind.Mail.Letters {
		if letter.Body != nil && !seen[letter.print()] {
			r.Mail.Last = max(r.Mail.Last+1, letter.Index)
			r.Mail.Letters = append(r.Mail.Letters, newLetter(r.Mail.Last, letter.Label, letter.Body))
		}
	}
	r.Mail.Last = max(r.Mail.Last, behind.Mail.Last)
	r.Mail.Seen = r.Mail.Seen.joined(behind.Mail.Seen)
	r.Meta.Asker = behind.Meta.Asker
	return r
}

// joined merges two histories of one key. If both have had writes that the other lacks, no list of
// marks is true of both. The marks are then dropped, so a writer whose answer was lost is told that
// the outcome is unknown.
func (s Seen) joined(other Seen) Seen {
	joined := Seen{Writes: max(s.Writes, other.Writes), IDs: s.IDs.With(other.IDs.Recent...)}
	joined.IDs.Archived = max(s.IDs.Archived, other.IDs.Archived)
	switch {
	case other.includes(s):
		joined.Marks = other.Marks
	case s.includes(other):
		joined.Marks = s.Marks
	}
	return joined
}

// includes reports whether the last write of another history is in this one.
func (s Seen) includes(other Seen) bool {
	if len(other.Marks) == 0 {
		return other.Writes == 0
	}
	landed, _ := s.Landed(other.Writes, other.Marks[len(other.Marks)-1].Token)
	return landed
}
