package transact

import (
	"bytes"
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/loan"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// stored is a key that is not open on this server, in one attempt.
type stored struct {
	*member
	op    *ops.Op
	found commit.Found

	// If another server holds the key, that either lends it or is dead.
	loan       *loan.Borrower
	isLent     bool
	lastLetter int64 // the index of the newest letter before the holder was asked
	recovery   lease.Recovery

	reservation     string // the token of the attempt's own, if it has tried to make one
	lookup          once.Lookup
	hasProof, hasID bool

	copy  Copy
	next  wire.Record
	edits []byte
	write commit.Write // as it was last decided

	acknowledged services.Version        // the key's version after the commit, if the back end's answer gave it
	pending      []func(context.Context) // the work after the commit that the caller waits for
}

func (s *stored) read() (err error) {
	s.found, err = commit.Read(s.op, s.key)
	return err
}

// classify finds out whether the key is free, is to be borrowed, or is to be taken from a dead holder.
func (s *stored) classify(isEdit bool) error {
	s.lastLetter = s.found.Mail.Last
	if s.IsDocument() {
		s.recovery.Record = s.found.Record
		return nil
	}
	if holder, _ := s.found.Holder(); s.found.Native() && holder.Server != s.op.Server && canLend(s.op.Env) {
		if err := s.CanBorrow(s.found.Record); err != nil {
			return err
		}
		s.loan = loan.Borrow(s.client, s.key, s.found.Record, isEdit)
		return nil
	}
	err := s.detector.CheckUnused(s.op, s.key, s.found, nil)
	if errors.Is(err, commit.ErrAgain) || errors.Is(err, lease.ErrOpenHere) {
		return errStale
	}
	if err == nil {
		s.recovery, err = s.detector.Recover(s.op, s.key, s.found)
	}
	return err
}

// canLend reports whether servers on a back end lend keys. On Roblox's services a loan would take seconds, and
// would not stop ProfileStore or an older release from writing the key.
func canLend(env *ops.Env) bool {
	return env.Backend.HasPutAll() && !env.Backend.Traits.SessionTopics && !env.Passive
}

// record is what the transaction starts from.
func (s *stored) record() wire.Record {
	if s.loan != nil {
		return s.found.Record
	}
	return s.recovery.Record
}

// hasAnswered reports whether the mail that was applied to the copy has sent parcels.
func (s *stored) hasAnswered() bool { return s.copy.State().SendsMoreThan(s.record().SessionState()) }

func (s *stored) encode(effects Effects) (err error) {
	s.next, s.edits, err = s.copy.Encode(effects)
	if !bytes.Equal(s.record().Data, s.found.Data) {
		s.edits = nil // they are against the recovered data
	}
	return err
}

// stands reports whether the callback's result holds for a later state of the key. New mail comes after it.
func (s *stored) stands(found commit.Found) bool {
	return found.Version == s.found.Version || found.Foreign == nil && found.OnlyMailedSince(s.found.Record)
}

// checkCurrent returns errStale if a key that was not held has changed since it was read.
func (s *stored) checkCurrent() error {
	if s.loan != nil {
		return nil
	}
	found, err := commit.ReadAny(s.op, s.key)
	found.Mail.Seen.Reserved = s.found.Mail.Seen.Reserved // the attempt's own may be gone by now
	if err == nil && !s.stands(found) {
		return errStale
	}
	return err
}

// decide returns what to store over a state of the key for which the result stands.
func (s *stored) decide(found commit.Found, kind Kind) commit.Write {
	if found.Version == s.found.Version {
		found = s.found // it has the key's age
	}
	// The result lacks the letters that it has handled.
	next := s.next.WithMailOf(found.KeepingLeaseAge())
	next.Mail = next.Mail.Without(s.found.Mail.MissingIn(s.next.Mail))
	next.Mail.Seen.Reserved = ""
	cause := "trade"
	if kind == Edit {
		cause = "edit"
	}
	switch deletes := found.Exists() && !next.Exists(); {
	case s.loan != nil:
		s.write = commit.Write{Record: next.WithLoanUsed(), Cause: cause, KeepPrevious: kind == Edit}
	case s.IsDocument():
		s.write = commit.Write{Record: next, Cause: cause, KeepPrevious: deletes}
	default:
		s.write = offline.ClaimAndRelease(s.op, found, next, cause)
		s.write.KeepPrevious = kind == Edit || found.Meta.Holder != nil
	}
	s.write.Edits = s.edits
	return s.write
}
