package wire

import (
	"fmt"
	"strings"

	"github.com/keepblox-go/keepblox/internal/names"
)

// Exchange identifies the last trade or transfer that a key's data took part in. It is part of the
// session state, so it is stored together with the data. Between two versions with the same Exchange,
// no value has moved to or from another key.
//
// Whoever puts back the data of an old version must put back its Exchange too.
type Exchange string

// untracked starts the Exchange of data that was written by a release which keeps none.
const untracked = "?"

// WithExchange notes that the data has taken part in the trade or the transfer with this id.
func (s SessionState) WithExchange(id string) SessionState {
	s.Exchange = Exchange(names.ExchangeID(id))
	return s
}

// exchange returns the record's Exchange. Every release raises the lease when a session writes. So a
// lease other than Tracked shows a write that may have been an exchange, and was not noted.
func (r Record) exchange() Exchange {
	if own := r.Meta.Own; own.Lease != own.Tracked {
		return Exchange(fmt.Sprint(untracked, own.Lease))
	}
	// A document has no lease. This release never leaves its Exchange empty once a write is counted.
	if writes := r.Mail.Seen.Writes; r.Document() && r.Meta.Own.Exchange == "" && writes > 0 {
		return Exchange(fmt.Sprint(untracked, "w", writes))
	}
	return r.Meta.Own.Exchange
}

// ExchangedSince reports whether a trade or a transfer may lie between an old version and this
// record. If known is false, an older release has written the key since, so that cannot be told.
func (r Record) ExchangedSince(old Record) (exchanged, known bool) {
	last := r.exchange()
	if last == old.exchange() {
		return false, true
	}
	return true, !strings.HasPrefix(string(last), untracked)
}
