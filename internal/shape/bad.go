package shape

import (
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/repair"
)

// A bad value is one that cannot be stored, such as NaN. The encoder writes a
// placeholder for it and goes on, so that it costs nothing but itself.

// loss is a value that the encoder could not store.
type loss struct {
	name   string // of the nearest member around it
	reason string
	listed int // its index among the listed repairs, or -1
	// contents tells whether a container that holds something bad has changed.
	contents fingerprint
}

// repair notes that the value in hand is not stored as it is. It returns the
// index of the note, or -1 if there are too many to list.
func (e *encoder) repair(reason string) (listed int) {
	// The size limit ends most endless walks. But a value that is left out adds no output, so a walk through
	// many cycles needs a limit on repairs too.
	const maxFaults = 1_000_000
	e.faults++
	if e.faults > maxFaults {
		e.refuse(fmt.Sprintf("more than %d values need repair, such as this: %s", maxFaults, reason))
	}
	if e.faults > maxRepairs {
		return -1
	}
	e.repairs = append(e.repairs, *e.path.problem(reason))
	return len(e.repairs) - 1
}

// bad writes a placeholder for the value in hand.
func (e *encoder) bad(reason string) {
	e.holes = append(e.holes, repair.Hole{Start: len(e.out), Offset: len(e.out)})
	e.losses = append(e.losses, loss{name: e.path.lastName(), reason: reason, listed: e.repair(reason)})
	e.out = append(e.out, repair.Placeholder...)
}

// drop notes a loss that has no place in the output, such as a bad key.
func (e *encoder) drop(reason string) {
	e.drops = append(e.drops, loss{name: e.path.lastName(), reason: reason, listed: e.repair(reason)})
}

// holeAt returns the latest hole, if it is at this offset of the output.
func (e *encoder) holeAt(offset int) *repair.Hole {
	if last := len(e.holes) - 1; last >= 0 && e.holes[last].Offset == offset {
		return &e.holes[last]
	}
	return nil
}

// Draft is encoded data whose bad values are yet to be filled in.
type Draft struct {
	// Repairs are the first maxRepairs values that are not stored as they are.
	Repairs []Problem

	text          repair.Text
	losses, drops []loss
}

// Lossy reports whether some value could not be stored, even with a repair.
func (d Draft) Lossy() bool { return len(d.losses)+len(d.drops) > 0 }

// Encoded is JSON, and the first maxRepairs repairs that were made in it.
type Encoded struct {
	JSON    []byte
	Repairs []Problem
	Lossy   bool // some value could not be stored, even with a repair
}

// Fill puts in the place of each bad value what lastGood has there, or leaves it
// out. lastGood may be nil.
func (d Draft) Fill(lastGood []byte, pause func()) (Encoded, error) {
	encoded := Encoded{d.text.JSON, d.Repairs, d.Lossy()}
	if len(d.losses) == 0 {
		return encoded, nil
	}
	encoded.Repairs = slices.Clone(d.Repairs)
	for _, l := range d.losses {
		if l.listed >= 0 {
			encoded.Repairs[l.listed].Reason += "; its last good value is stored instead, if it had one"
		}
	}
	var err error
	encoded.JSON, err = d.text.Fill(lastGood, pause)
	return encoded, err
}

// Exact returns the JSON, or the first problem if any value needs a repair.
func (d Draft) Exact() ([]byte, error) {
	if len(d.Repairs) > 0 {
		return nil, &d.Repairs[0]
	}
	return d.text.JSON, nil
}

// NewLoss returns a value that d cannot store, and that a change has brought in
// since before, or nil. A bad value that has only stayed or moved is not
// new. One that its marshaler refuses is new if anything inside it has changed.
func (d Draft) NewLoss(before Draft) error {
	origins, err := d.text.Origins(before.text)
	if err != nil {
		return err
	}
	stayed := make([]bool, len(before.losses))
	unplaced := slices.Clone(d.drops)
	for i, origin := range origins {
		switch {
		case origin.Hole >= 0 && d.losses[i].contents.matches(before.losses[origin.Hole].contents):
			stayed[origin.Hole] = true
		case origin.Found:
			return d.problem(d.losses[i])
		default:
			unplaced = append(unplaced, d.losses[i])
		}
	}
	// The rest have no earlier place, so they are told apart by what they are.
	type kind struct {
		name, reason string
		contents     fingerprint
	}
	moved := map[kind]int{}
	for i, l := range slices.Concat(before.losses, before.drops) {
		if i >= len(stayed) || !stayed[i] {
			moved[kind{l.name, l.reason, l.contents}]++
		}
	}
	for _, l := range unplaced {
		if moved[kind{l.name, l.reason, l.contents}] == 0 || l.contents.unknown {
			return d.problem(l)
		}
		moved[kind{l.name, l.reason, l.contents}]--
	}
	return nil
}

func (d Draft) problem(l loss) *Problem {
	if l.listed >= 0 {
		return &d.Repairs[l.listed]
	}
	return &Problem{rootPath + "..." + nameStep(l.name), l.reason}
}
