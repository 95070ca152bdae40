package wire

// Notice is a hint from one server to another. Its first two fields are
// ProfileStore's message; with neither End nor Freed it means "read the record again".
type Notice struct {
	Count int64 `json:"LoadCount"`
	End   bool  `json:"EndSession,omitzero"` // hand the key over

	Evict bool `json:"evict,omitzero"` // the request is an operator's
	Freed bool `json:"freed,omitzero"` // the key that you asked for is free
	Again bool `json:"again,omitzero"` // an earlier request went unanswered
	// KeyHash stands for the key, so that waiting notices hold no name that an erase must find.
	KeyHash string `json:"seat,omitzero"`
	// The names come only with Again. As bytes, the longest names fit a message whatever needs escaping in them.
	Store []byte `json:"store,omitzero"`
	Key   []byte `json:"key,omitzero"`
	From  string `json:"from,omitzero"` // the server that waits for the key

	Loan *LoanNotice `json:"loan,omitzero"`
}

// RespectsPins reports whether a request may be left unanswered while the key is pinned. ProfileStore, which
// does not name itself, would take the key by force.
func (n Notice) RespectsPins() bool { return n.From != "" && !n.Evict }

// Encode returns the payload.
func (n Notice) Encode() []byte { return marshal(n) }

// ParseNotice reads a payload.
func ParseNotice(payload []byte) (Notice, error) { return parse[Notice](payload) }
