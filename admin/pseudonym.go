package admin

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// The audit log must outlive an erase, so it names a player only by a random pseudonym. Two entries in its store,
// the links, lead from the key to the pseudonym and back. An erase removes both and never touches the events.

func pseudonymKey(player services.Key) services.Key {
	sum := sha256.Sum256([]byte(player.Store + "\x00" + player.Name))
	return services.Key{Store: auditStore, Name: fmt.Sprintf("player/%x", sum[:16])}
}

func nameKey(pseudonym string) services.Key {
	return services.Key{Store: auditStore, Name: "key/" + pseudonym}
}

func newPseudonym(rt services.Runtime) string {
	var random [8]byte
	_, _ = rt.Read(random[:]) // it never fails
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(random[:])
}

// readLink returns the pseudonym or the key's name that a link holds, or "" if there is no such link.
func readLink(op *ops.Op, link services.Key) (string, error) {
	entry, err := op.Get(link)
	var text [1]string
	_ = decode(entry.Value, &text) // a missing entry holds nothing
	return text[0], err
}

// createLinks stores whichever of a player's two links is missing, and returns the pseudonym.
func createLinks(op *ops.Op, player services.Key) (string, error) {
	fresh := encode([]string{newPseudonym(op.Runtime)})
	if err := commit.Create(op, pseudonymKey(player), fresh, "audit"); err != nil {
		return "", err
	}
	pseudonym, err := readLink(op, pseudonymKey(player))
	if err == nil && pseudonym != "" {
		err = commit.Create(op, nameKey(pseudonym), encode([]string{player.Name}), "audit")
	}
	if err != nil {
		return "", err
	}
	if now, err := readLink(op, pseudonymKey(player)); err != nil || now == pseudonym {
		return pseudonym, err
	}
	// An erase has removed the link to the pseudonym meanwhile. Without it no later erase could find the link back,
	// which holds the player's name, so remove that now.
	return pseudonym, remove(op, nameKey(pseudonym))
}

// pseudonymFor returns the pseudonym under which to log an action. A link stores the key's name, so a failed action
// on an erased player must not make one. Links are therefore made only for a key that exists or that a send will
// create, and never for an erase. Any other key without a pseudonym gets one that nothing leads to.
func pseudonymFor(op *ops.Op, action string, player services.Key) (string, error) {
	pseudonym, err := readLink(op, pseudonymKey(player))
	name, wanted := "", action == sendAction
	if err == nil && pseudonym != "" {
		name, err = readLink(op, nameKey(pseudonym))
	}
	if err == nil && name == "" && action != sendAction && action != eraseAction {
		var entry services.Entry
		entry, err = op.Get(player)
		wanted = entry.Version != ""
	}
	if err == nil && name == "" && wanted {
		pseudonym, err = createLinks(op, player)
	}
	return cmp.Or(pseudonym, newPseudonym(op.Runtime)), err
}
