package commit

import (
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Mark is the trace that a write leaves in its record, by which its writer can recognise it after
// other writes have followed. The zero Mark is that of a write that leaves none.
type Mark struct {
	// A session's write carries the session's id and a stamp. The claim has stamp 0.
	Session wire.Session
	Stamp   int64
	// Releases says that the write frees the key.
	Releases bool

	// A write whose Repeat is not Harmless adds a random token to a list in the record, as its
	// number-th entry.
	token  string
	number int64
}

// outcome is what became of a write whose answer was lost.
type outcome uint8

const (
	mayLand outcome = iota // it has not landed, but still may
	landed
	missed  // it has not landed, and never will
	unknown // it can no longer land, and the record does not show whether it did
)

// outcomeOfWrite is the one rule for a write whose answer was lost. The write was conditional on the version
// base, and the key has since been read as now.
//
// Versions never repeat. So the write can land for exactly as long as the key is at base, and once
// the key has moved on, the write has landed if and only if it was the one that moved it. The mark
// shows that, until later writes wipe it out.
func outcomeOfWrite(base services.Version, mark Mark, now Stored) outcome {
	switch {
	case now.Version == base:
		return mayLand
	case now.Version == "": // the key has been erased, with its marks
		return unknown
	case mark.token != "":
		return outcomeOf(now.Mail.Seen.Landed(mark.number, mark.token))
	case mark.Session.ID == "":
		return unknown
	case now.Meta.Own.Session == mark.Session.ID:
		// A session has one write in flight at most, so no later stamp can have replaced this one.
		return outcomeOf(now.Stamp(mark.Session) == mark.Stamp, true)
	case mark.Releases && now.FollowsRelease(mark.Session):
		return landed
	}
	return unknown
}

func outcomeOf(marked, known bool) outcome {
	switch {
	case !known:
		return unknown
	case marked:
		return landed
	}
	return missed
}

// outcome judges a write of any number of keys. It lands whole or not at all, so its first key says
// whether it still may, and any key that has kept its mark says whether it has.
func (d *doubt) outcome(now Found) outcome {
	verdict := outcomeOfWrite(d.base.Version, d.mark, now.Stored)
	for i := 0; verdict != mayLand && verdict != landed && i < len(d.otherMarks); i++ {
		// A key that was erased and written again wrongly shows "missed", so "landed" counts for more.
		switch outcomeOfWrite(d.base.Others[i].Version, d.otherMarks[i], now.Others[i].Stored) {
		case landed:
			verdict = landed
		case mayLand:
			return missed // the first key has moved on without this one
		case missed:
			verdict = missed
		case unknown:
		}
	}
	return verdict
}

// noteOtherMarks notes the marks of one more try. Mail to a key between two tries gives them different marks there,
// and then that key can show the outcome of neither.
func (d *doubt) noteOtherMarks(others []Write) {
	for i := range others {
		switch mark := others[i].Mark; {
		case i == len(d.otherMarks):
			d.otherMarks = append(d.otherMarks, mark)
		case d.otherMarks[i] != mark:
			d.otherMarks[i] = Mark{}
		}
	}
}
