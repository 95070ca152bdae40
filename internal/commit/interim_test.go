package commit_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/sim"
)

func TestInterimWriteThatIsRecognisedByItsMarkDoesNotEndTheCommit(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.next(sim.Put, sim.LoseAnswer, 0)
		decide := firstThen(interim(adding("step")), adding("last"))
		w.lands(w.a.commit(commit.Change{Repeat: commit.Doubles, Decide: decide}))
		w.endsWith("step", "last")
	})
}
