// Package names spells every name that the library derives: the stores that stand beside a store,
// topics, archive keys and ids. These names are stored, so a spelling never changes.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// Suffixes of the stores that stand beside a store of profiles.
const (
	QuarantineSuffix = "__quarantine"
	TradesSuffix     = "__trades"
	ArchiveSuffix    = "__receipts"
)

// CatalogStore holds the kind and the type of every store, under that store's name.
const CatalogStore = "keepblox__stores"

const topicBytes = 80

func digest(text string, digits int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:(digits+1)/2])[:digits]
}

// Beside names a store or board that belongs to another, within a limit on names.
func Beside(store, suffix string, limit int) string {
	if len(store)+len(suffix) > limit {
		store = digest(store, 16)
	}
	return store + suffix
}

// ServerTopic is where a server listens.
func ServerTopic(server string) string { return topic("KB_" + server) }

// SessionTopic is where a session listens for ProfileStore.
func SessionTopic(session string) string { return "PS_" + session }

// DocumentTopic is where changes of a shared document are announced.
func DocumentTopic(store, key string) string { return topic("KB_" + store + "/" + key) }

func topic(name string) string {
	if len(name) > topicBytes {
		return "KB_" + digest(name, 32)
	}
	return name
}

// TradePrefix starts the ids of the trades that a server coordinates.
func TradePrefix(server string) string { return digest(server, 12) + "-" }

// Check refuses text that some back end could not use as a name.
func Check(what, name string, limit int) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: the %s is empty", errs.ErrInvalid, what)
	case len(name) > limit:
		return fmt.Errorf("%w: the %s is too long: %d bytes, over the limit of %d",
			errs.ErrInvalid, what, len(name), limit)
	case !utf8.ValidString(name):
		return fmt.Errorf("%w: the %s is not valid UTF-8", errs.ErrInvalid, what)
	case strings.ContainsRune(name, 0):
		return fmt.Errorf("%w: the %s holds a NUL byte", errs.ErrInvalid, what)
	}
	return nil
}

// CheckStore also refuses the names of the stores that stand beside another.
func CheckStore(name string, limit int) error {
	if isBeside(name) {
		return fmt.Errorf("%w: the store's name ends like those that the library keeps beside a store",
			errs.ErrInvalid)
	}
	if name == CatalogStore {
		return fmt.Errorf("%w: the library keeps its record of the stores under that name", errs.ErrInvalid)
	}
	return Check("store's name", name, limit)
}

// isBeside reports whether a store belongs to another.
func isBeside(store string) bool {
	return strings.HasSuffix(store, QuarantineSuffix) ||
		strings.HasSuffix(store, TradesSuffix) ||
		strings.HasSuffix(store, ArchiveSuffix)
}

// KeyHash is how a notice names a key.
func KeyHash(store, key string) string { return digest(store+"\x00"+key, 24) }

// ArchivePrefix starts the archive keys of one profile.
func ArchivePrefix(key string) string { return digest(key, 24) + "/" }

// ArchiveKey names the archive's entry for one id of a profile. kind is the list that held the id.
func ArchiveKey(key, kind, id string) string { return ArchivePrefix(key) + digest(kind+":"+id, 25) }
