// Package retention decides which of a key's replaced versions its history keeps, and which parts of a
// value they share.
//
// Each kept version lies on one shelf, and is pushed out only by later versions on that shelf. So a
// flood of one kind of write costs no version that was kept for another reason.
//
// PostgreSQL must decide inside the statement that saves, so keepblox.archive repeats these rules.
// Package conformance holds every back end to the same outcome.
package retention

import "slices"

// Shelf is the reason for which a version is kept. A version with several reasons lies on the highest
// shelf. The numbers are stored.
type Shelf int64

const (
	// Recent is for a version with no other reason: one side of an offline edit, or of a session
	// that left the data as it was.
	Recent Shelf = iota
	// Play is for both sides of play that changed the data.
	Play
	// Operator is for both sides of an operator's change.
	Operator
	// Hourly is for the last version of a UTC hour. Only its age removes it.
	Hourly
)

// room is how many versions of one key each shelf holds.
var room = [Hourly]int{Recent: 12, Play: 32, Operator: 100}

// Label is what the rules know of a kept version.
type Label struct {
	Serial int64
	Shelf  Shelf
	// Next is the shelf for the change that follows this version, by the cause of the write that
	// replaced it. Whether that was play is known only once the next version is kept.
	Next Shelf
	// Data is the sum of the version's data.
	Data Sum
}

// NewLabel labels a version that is being replaced by a write with the given cause.
func NewLabel(serial int64, data Sum, lastOfItsHour bool, cause string) Label {
	label := Label{Serial: serial, Next: Play, Data: data}
	switch cause {
	case "edit":
		label.Next = Recent
	case "patch", "drop", "restore", "import":
		label.Next, label.Shelf = Operator, Operator
	}
	if lastOfItsHour {
		label.Shelf = Hourly
	}
	return label
}

// Follow raises two neighbouring versions to the shelf of the change between them. For a key's first
// kept version, before is nil.
func Follow(before, after *Label) {
	FollowComparing(before, after, func() bool { return before.Data == after.Data })
}

// FollowComparing is [Follow] for labels that lack their Data, because it would be costly to sum. It calls
// sameData only if the answer matters.
func FollowComparing(before, after *Label, sameData func() bool) {
	if before == nil {
		after.Shelf = max(after.Shelf, Play)
		return
	}
	if before.Next == Play && sameData() {
		return
	}
	before.Shelf = max(before.Shelf, before.Next)
	after.Shelf = max(after.Shelf, before.Next)
}

// Surplus returns the serials of the versions for which their shelf has no room. The labels must be
// in order of writing. Hourly ones may be left out.
func Surplus(labels []Label) (serials []int64) {
	var taken [Hourly]int
	for _, label := range slices.Backward(labels) {
		if label.Shelf >= Hourly {
			continue
		}
		taken[label.Shelf]++
		if taken[label.Shelf] > room[label.Shelf] {
			serials = append(serials, label.Serial)
		}
	}
	return serials
}
