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

// The audit log names a player only by a random pseudonym. Two entries beside it
// tie that to the key, one each way. An erase removes both and never touches the log.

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

// readLink returns what one of the two entries holds, or "".
func readLink(op *ops.Op, link services.Key) (string, error) {
	entry, err := op.Get(link)
	var text [1]string
	_ = decode(entry.Value, &text) // a missing entry holds nothing
	return text[0], err
}

// createLinks returns a player's pseudonym, and makes one if there is none.
func createLinks(op *ops.Op, player services.Key) (string, error) {
	if err := commit.Create(op, pseudonymKey(player), encode([]string{newPseudonym(op.Runtime)}), "audit"); err != nil {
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
	// An erase came between, and no later one could find this name.
	return pseudonym, remove(op, nameKey(pseudonym))
}

// pseudonymFor ties no key that is not there, or a failed try would bring back an
// erased player's name. Such a key gets a pseudonym that nothing leads to.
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
