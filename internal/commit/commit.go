package commit

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Change is what a writer asks of [Commit].
type Change struct {
	Key services.Key
	// Decide is given what the key holds, and says what to do with it. It may run many times, and
	// may wait or make other calls. It returns [ErrAgain] to be given a new read. Any other error ends
	// the commit.
	Decide func(Found) (Write, error)
	// Base, if not nil, is what the writer believes that the key holds. The key is then read only
	// after a conflict.
	Base *Stored
	// AnyValue lets Decide see a value that is not a record. Without it, that gives ErrForeign.
	AnyValue bool
	// StopOnConflict makes a conflict end the commit with ErrConflict, which spares the read.
	StopOnConflict bool
	Repeat         Repeat
	// OtherKeys are further keys that each write puts in one transaction with Key. That needs Backend.PutAll.
	OtherKeys []Other
}

// Other is a further key of a [Change]. Base counts only if the change has a Base too.
type Other struct {
	Key  services.Key
	Base Stored
	// Confirmed says that the writer acts on what is read of this key, so that must be confirmed like the first key.
	Confirmed bool
}

// Repeat says what would happen if a change that has landed were decided again.
type Repeat uint8

const (
	// Doubles means that the change would take effect twice.
	Doubles Repeat = iota
	// Noticed means that Decide looks for the change in the record, by its id. Unless it is sure that
	// the change is not there, its action is Confirm, also when it returns an error.
	Noticed
	// Harmless means that no harm would be done, and that the writer's caller need not be told
	// whether the change has landed. Commit then never adds ErrUnknownOutcome.
	Harmless
)

// ErrAgain is how a decision asks for the key to be read again.
var ErrAgain = errors.New("read and decide again")

// Result is what Commit knows when it returns, with or without an error.
type Result struct {
	// Found is the key as it was last read or written.
	Found
	// Landed reports that a write is known to have landed.
	Landed bool
	// Unknown reports that a write's answer was lost, and that its outcome is not shown or not confirmed.
	Unknown bool

	doubt *doubt
}

// doubt is a write whose answer was lost, and that has not been judged yet. It ends in one of these ways:
//
//	another try or a fence lands on its base   it never will; nothing is kept
//	the verdict is missed                      the same
//	the verdict is landed                      landedUnconfirmed, and after confirm, Result.Landed
//	the verdict is unknown                     Result.Unknown
type doubt struct {
	base       Found
	mark       Mark
	otherMarks []Mark // one for each of the change's other keys
	interim    bool
	// baseRetired is set once it is certain that the key will never be at the base again.
	baseRetired bool
}

// InDoubt reports whether a write that is not known to have landed may have, or may yet.
func (r Result) InDoubt() bool { return r.Unknown || r.doubt != nil }

// Fence makes sure that no write of a commit that has failed can land later.
func (r Result) Fence(op *ops.Op, key services.Key) error {
	if r.doubt == nil {
		return nil
	}
	if _, err := fence(op, key, r.doubt.base); !errors.Is(err, services.ErrConflict) {
		return err
	}
	return nil
}

// Commit reads a key, decides and writes, until the write has landed, the decision is not to write,
// the back end refuses the write or the operation ends. The package comment has its guarantees.
func Commit(op *ops.Op, change Change) (Result, error) {
	c := committer{op: op, Change: change, mustRead: change.Base == nil}
	if change.Base != nil {
		c.Stored = *change.Base
		for _, other := range change.OtherKeys {
			c.Others = append(c.Others, Found{Stored: other.Base})
		}
	}
	if change.Repeat != Harmless {
		c.token = task.NewToken(op.Runtime)
	}
	for {
		switch err := c.step(); {
		case errors.Is(err, ErrAgain):
		case err != nil && c.InDoubt() && c.Repeat != Harmless:
			// The cause comes first, where a shared document's group looks for it.
			return c.Result, fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
		case err != nil && op.Context().Err() != nil && op.Obstacle != nil && !errors.Is(err, op.Obstacle):
			return c.Result, fmt.Errorf("%w: %w", err, op.Obstacle)
		default:
			return c.Result, err
		}
	}
}

// committer is the state of one call of Commit.
type committer struct {
	op *ops.Op
	Change
	Result

	token             string // marks the writes, unless they may be repeated
	hasSession        bool   // the first key's write is a session's
	mustRead          bool   // Found may be out of date
	landedUnconfirmed bool   // the record shows that the doubted write has landed
	overtaken         bool   // another write came between a read and its confirmation
	conflicts         int
}

// step goes once round the loop. It returns ErrAgain if there is more to do.
func (c *committer) step() error {
	if c.mustRead {
		if err := c.read(); err != nil {
			return err
		}
	}
	c.mustRead = true
	if c.Foreign != nil && !c.AnyValue {
		return c.Foreign
	}
	if err := c.judgeDoubt(); err != nil {
		return err
	}
	if c.landedUnconfirmed {
		// A session may have lost its key since, and must then write nothing. Other writers may rewrite.
		return c.confirm(c.token != "" && !c.hasSession)
	}
	write, err := c.Decide(c.Found)
	if c.Repeat == Noticed && write.Action != Confirm {
		c.Unknown = false // no earlier try has landed, or Decide would have found its id
	}
	switch {
	case errors.Is(err, ErrAgain):
		return err
	case err != nil || write.Action == Skip:
		return c.endWithoutWrite(err)
	case write.Action == Confirm:
		if err := c.endWithoutWrite(nil); err != nil {
			return err
		}
		return c.confirm(write.MayRewrite)
	}
	return c.try(&write)
}

// read reads the first key before the others. So if it shows that a write has landed, they show that too.
func (c *committer) read() error {
	found, err := ReadAny(c.op, c.Key)
	if err == nil && len(c.OtherKeys) > 0 {
		found.Others, err = readAll(c.op, c.OtherKeys)
	}
	if err == nil {
		c.Found = found
	}
	return err
}

func readAll(op *ops.Op, keys []Other) ([]Found, error) {
	found := make([]Found, len(keys))
	return found, op.Parallel(len(keys), ops.FanOut, func(op *ops.Op, i int) (err error) {
		found[i], err = ReadAny(op, keys[i].Key)
		return err
	})
}

// mark adds the commit's token to a write that needs a mark and has no session's.
func (c *committer) mark(write *Write) {
	if c.token == "" || write.Mark.Session.ID != "" {
		return
	}
	// The marks are in the mail queue, because that is the one part that every record has.
	seen := write.Record.Mail.Seen.Marked(c.token, c.op.Unix())
	write.Record.Mail.Seen = seen
	write.Mark = Mark{token: c.token, number: seen.Writes}
}

// try sends a write once.
func (c *committer) try(write *Write) error {
	c.mark(write)
	for i := range write.Others {
		c.mark(&write.Others[i])
	}
	c.hasSession = write.Mark.Session.ID != ""
	sent := write.encodeAll(c.op, c.Key, c.OtherKeys, &c.Found)
	versions, err := ops.Try(c.op, write.cost(), serviceCall(c.op, write.Action, sent))
	switch {
	case err == nil:
		// One write at most lands on a version, so an earlier try on this one never will.
		c.Found, c.Landed, c.doubt = write.result(&c.Found, sent, versions), true, nil
		if !write.Interim {
			return nil
		}
		c.mustRead = false
		return ErrAgain
	case errors.Is(err, services.ErrConflict) && len(write.Others) > 0 && !c.StopOnConflict:
		return ErrAgain // the conflict may be another key's, so it says nothing about this one's version
	case errors.Is(err, services.ErrConflict):
		return c.conflicted()
	case ops.Rejected(err):
		return c.endWithoutWrite(err)
	case ops.MayLand(err):
		// All tries on one version are one doubt. Those of them that have a mark have the same one.
		if c.doubt == nil {
			c.doubt = &doubt{base: c.Found}
		}
		if write.Mark != (Mark{}) {
			c.doubt.mark, c.doubt.interim = write.Mark, write.Interim
			c.doubt.noteOtherMarks(write.Others)
		}
	}
	// A writer with a base sends the write again without a read. That either lands, or conflicts and so
	// shows that it is time to read.
	c.mustRead = c.Base == nil
	return cmp.Or(c.op.Backoff(err), ErrAgain)
}

var errMarkGone = errors.New("too many other writes have landed since its answer was lost")

// judgeDoubt finds out from the latest read what became of a write whose answer was lost.
func (c *committer) judgeDoubt() error {
	if c.doubt == nil {
		return nil
	}
	switch verdict := c.doubt.outcome(c.Found); {
	case verdict == mayLand:
		return nil
	case c.op.Backend.Traits.EarlyReads && !c.doubt.baseRetired:
		return c.retireBase() // until then, a failover could reverse the verdict
	case verdict == landed && c.doubt.interim:
		c.Landed = true
	case verdict == landed:
		c.landedUnconfirmed = true
		c.Unknown = true // until the record is confirmed, an error must not say "not stored"
	case verdict == missed: // the writer decides again
	case verdict == unknown:
		c.Unknown = true
		if c.Repeat == Doubles {
			return errMarkGone
		}
	}
	c.doubt = nil
	return nil
}

// retireBase makes sure that no failover can bring back the version that a doubted write was made
// on. That would undo the write if it has landed, and let it land if it has not. It returns ErrAgain
// when the key should be read again.
func (c *committer) retireBase() (err error) {
	if c.doubt.base.Version == "" && c.doubt.mark == (Mark{}) {
		// To fence a missing key is to create an empty record. That would be in the way of an import,
		// and out of place among plain values. A later version that is durable does the job as well.
		err = CheckDurable(c.op, c.Key, c.Version)
	} else {
		_, err = fence(c.op, c.Key, c.doubt.base)
	}
	if err != nil && !errors.Is(err, services.ErrConflict) {
		return err
	}
	c.doubt.baseRetired = true
	return ErrAgain
}

// endWithoutWrite ends the commit with the given result, without a write. A marked try that is still on
// its way could contradict that result, so it is fenced first.
func (c *committer) endWithoutWrite(result error) error {
	if c.doubt == nil || c.doubt.mark == (Mark{}) {
		return result
	}
	fenced, err := fence(c.op, c.Key, c.doubt.base)
	switch {
	case errors.Is(err, services.ErrConflict):
		return c.conflicted()
	case err != nil:
		return err
	}
	c.Found, c.doubt = fenced, nil
	return result
}

// confirm returns nil once the latest read is durable.
func (c *committer) confirm(mayRewrite bool) error {
	var err error
	if c.overtaken && mayRewrite && c.Version != "" {
		err = c.rewrite()
	} else {
		err = CheckDurable(c.op, c.Key, c.Version)
	}
	for i, other := range c.OtherKeys {
		if err == nil && other.Confirmed {
			err = CheckDurable(c.op, other.Key, c.Others[i].Version)
		}
	}
	c.overtaken = true
	if err == nil && c.landedUnconfirmed {
		c.Landed, c.Unknown = true, false
	}
	return err
}

// rewrite confirms a read by storing it again. A busy key may never keep one version for two reads,
// whereas a write competes with the key's other writers on equal terms.
func (c *committer) rewrite() error {
	same, err := fence(c.op, c.Key, c.Found)
	switch {
	case errors.Is(err, services.ErrConflict):
		return c.conflicted()
	case err == nil:
		c.Found = same
	}
	return err
}

// conflicted follows the answer that the key is no longer at the version that was read.
func (c *committer) conflicted() error {
	if c.doubt != nil {
		c.doubt.baseRetired = true
	}
	if c.StopOnConflict {
		return services.ErrConflict
	}
	c.conflicts++
	// Servers that keep colliding on one key spread themselves out. A writer with a base is usually
	// the key's holder, whose save must not give way to others.
	if c.conflicts <= 2 || c.Base != nil {
		return ErrAgain
	}
	longest := c.op.Backend.Traits.Poll * time.Duration(min(c.conflicts, 16)) / 16
	return cmp.Or(c.op.Pause(time.Duration(task.Fraction(c.op.Runtime)*float64(longest))), ErrAgain)
}
