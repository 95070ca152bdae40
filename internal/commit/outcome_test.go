package commit

import (
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func TestJudge(t *testing.T) {
	const base services.Version = "base"
	movedTo := func(r wire.Record) Stored { return Stored{Record: r, Version: "later"} }

	// A session's writes. It has claimed the key and made one write, and the second is in doubt.
	var free wire.Record
	claimed := free.Taken("A", "ours", true, 0)
	session, _ := claimed.Holder()
	before, saved := claimed.Stamped(1, true, 0), claimed.Stamped(2, true, 0)
	takenFrom := func(r wire.Record) wire.Record { return r.Taken("B", "theirs", true, 0) }
	claim, save := Mark{Session: session}, Mark{Session: session, Stamp: 2}
	release := Mark{Session: session, Stamp: 2, Releases: true}

	// Writes without a session. Ours would have been the second.
	token := Mark{token: "ours", number: 2}
	markedBy := func(tokens ...string) (r wire.Record) {
		for _, token := range tokens {
			r.Mail.Seen = r.Mail.Seen.Marked(token, 0)
		}
		return r
	}
	aDayLater := func(r wire.Record) wire.Record {
		r.Mail.Seen = r.Mail.Seen.Marked("much later", 24*60*60)
		return r
	}

	names := map[outcome]string{mayLand: "pending", landed: "landed", missed: "missed", unknown: "unknown"}
	for _, c := range []struct {
		name string
		base services.Version
		mark Mark
		now  Stored
		want outcome
	}{
		{
			"a save may still land while the key is at its base",
			base, save, Stored{Record: before, Version: base}, mayLand,
		},
		{
			"a token's write may still land while the key is at its base",
			base, token, Stored{Record: free, Version: base}, mayLand,
		},
		{
			"an unmarked write may still land while the key is at its base",
			base, Mark{}, Stored{Record: free, Version: base}, mayLand,
		},
		{"a creation may still land while the key is missing", "", claim, Stored{}, mayLand},

		{"a token in its place has landed", base, token, movedTo(markedBy("first", "ours")), landed},
		{"a token that others follow has landed", base, token, movedTo(markedBy("first", "ours", "third")), landed},
		{"a token whose place another has taken has missed", base, token, movedTo(markedBy("first", "other")), missed},
		{"a token in some other place has missed", base, token, movedTo(markedBy("ours", "other")), missed},
		{"a token whose place is still empty has missed", base, token, movedTo(markedBy("first")), missed},
		{"a token that has expired is unknown", base, token, movedTo(aDayLater(markedBy("first", "ours"))), unknown},

		{"an unmarked write is unknown once the key has moved", base, Mark{}, movedTo(saved), unknown},
		{"an unmarked write is not mistaken for a record with no session", base, Mark{}, movedTo(free), unknown},

		{"a claim has landed if the record names its session", "", claim, movedTo(claimed), landed},
		{"a claim is unknown if the record names another session", base, claim, movedTo(takenFrom(free)), unknown},

		{"a save has landed if the record has its stamp", base, save, movedTo(saved), landed},
		{"a save that a request follows has landed", base, save, movedTo(saved.Asked("B")), landed},
		{"a save has missed if the record has the stamp before", base, save, movedTo(before.Asked("B")), missed},
		{"a save is unknown after a takeover", base, save, movedTo(takenFrom(saved)), unknown},
		{"a save is unknown after a claim of the freed key", base, save, movedTo(takenFrom(saved.Freed())), unknown},
		{"a save is unknown once the key is deleted", base, save, Stored{}, unknown},

		{"a release has landed if the free record has its stamp", base, release, movedTo(saved.Freed()), landed},
		{"a release has missed if the record has the stamp before", base, release, movedTo(before.Asked("B")), missed},
		{
			"a release has landed if the next session found the key free",
			base, release, movedTo(takenFrom(saved.Freed())), landed,
		},
		{"a release is unknown if the next session seized the key", base, release, movedTo(takenFrom(before)), unknown},
		{
			"a release is unknown after two more sessions",
			base, release, movedTo(takenFrom(takenFrom(saved.Freed()).Freed())), unknown,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outcomeOfWrite(c.base, c.mark, c.now); got != c.want {
				t.Errorf("the outcome is %s, want %s", names[got], names[c.want])
			}
		})
	}
}
