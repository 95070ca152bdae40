package wire

// Seen makes writes without a session take effect once. It lives in the mail
// queue, the one part that a key has before it is a profile.
type Seen struct {
	// Writes counts such writes, and Marks holds the latest of them, so that a
	// writer whose answer was lost can tell whether its own landed.
	Writes int64  `json:"writes"`
	Marks  []Mark `json:"marks,omitempty"`
	// IDs are the ids of the letters that were queued.
	IDs IDs `json:"ids,omitzero"`
	// Reserved is the token of a transaction that asks others to leave the data alone for a moment.
	Reserved string `json:"reserved,omitzero"`
}

// Mark is one write's random token, and its time by the writer's clock.
type Mark struct {
	Token string `json:"t"`
	At    int64  `json:"at"`
}

// Old marks are only forgotten: their writer gets ErrUnknownOutcome, never a
// second effect.
const (
	maxMarks    = 100
	markSeconds = 900
)

// Marked counts one more write.
func (s Seen) Marked(token string, now int64) Seen {
	old := max(0, len(s.Marks)+1-maxMarks)
	for old < len(s.Marks) && now-s.Marks[old].At > markSeconds {
		old++
	}
	s.Writes, s.Marks = s.Writes+1, with(s.Marks[old:], Mark{token, now})
	return s
}

// Landed tells whether the write that would have been number n was this
// token's, if that is still known.
func (s Seen) Landed(n int64, token string) (landed, known bool) {
	if n > s.Writes {
		return false, true
	}
	i := int64(len(s.Marks)) - 1 - (s.Writes - n)
	return i >= 0 && s.Marks[i].Token == token, i >= 0
}
