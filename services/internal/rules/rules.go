// Package rules holds the limits and small decisions that every back end of
// our own must make alike.
package rules

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

const (
	// Retention is how long a version stays in the history after it was replaced.
	Retention = 30 * 24 * time.Hour
	// WaitingNotices is how many notices a server may have waiting.
	WaitingNotices = 1024
	// PageBytes ends a page of a listing once its values add up to this much.
	PageBytes = 8 << 20

	pageItems    = 1000
	rankItems    = 100
	noticeBytes  = 1024
	topicBytes   = 80
	messageBytes = 900
)

// ErrLeft answers a beat of a server that has left.
var ErrLeft = fmt.Errorf("%w: this server has ended its beats", services.ErrRefused)

// Age is the time from then to now, or zero if the clock has stepped back.
func Age(then, now time.Time) time.Duration { return max(now.Sub(then), 0) }

// EarlierHour reports whether a version written at then, and replaced now, is
// the one that the history keeps for its hour.
func EarlierHour(then, now time.Time) bool { return then.Before(now.Truncate(time.Hour)) }

// PageItems is how many items a page of this listing holds at most.
func PageItems(l services.Listing) int {
	if l.Limit <= 0 {
		return pageItems
	}
	return min(l.Limit, pageItems)
}

// Version names the nth write of a back end, counting from 1.
func Version(n int64) services.Version { return services.Version(strconv.FormatInt(n, 10)) }

// Serial undoes [Version]. It gives 0 for the empty version, and -1, which
// matches nothing, for one that Version cannot have made.
func Serial(v services.Version) int64 {
	if v == "" {
		return 0
	}
	n, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil || n <= 0 || v[0] == '0' || v[0] == '+' {
		return -1
	}
	return n
}

// SerialBound is the serial that the versions of a history listing must be below. The empty
// version sets no bound.
func SerialBound(below services.Version) int64 {
	if below == "" {
		return math.MaxInt64
	}
	return Serial(below)
}

// CheckNotice refuses a notice that is too long.
func CheckNotice(notice []byte) error { return within("notice", len(notice), noticeBytes) }

// CheckMessage refuses a topic or payload that is too long, and an empty
// payload, which subscribers would take for a reconnection.
func CheckMessage(topic string, payload []byte) error {
	if len(payload) == 0 {
		return fmt.Errorf("%w: the message is empty", services.ErrRefused)
	}
	return cmp.Or(CheckTopic(topic), within("message", len(payload), messageBytes))
}

// CheckTopic refuses a topic that is too long.
func CheckTopic(topic string) error { return within("topic", len(topic), topicBytes) }

func within(what string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%w: the %s has %d bytes and the limit is %d", services.ErrRefused, what, size, limit)
	}
	return nil
}

// rankCursor is the cursor of the page that starts with first.
func rankCursor(first services.Score) string {
	return strconv.FormatInt(first.Value, 10) + ":" + first.Name
}

// RankStart checks a ranking and returns the score that its page starts with,
// or nil for the first page.
func RankStart(r services.Ranking) (*services.Score, error) {
	if r.Limit < 1 || r.Limit > rankItems {
		return nil, fmt.Errorf("%w: a ranking's limit is 1 to %d, not %d", services.ErrRefused, rankItems, r.Limit)
	}
	if r.Cursor == "" {
		return nil, nil
	}
	digits, name, found := strings.Cut(r.Cursor, ":")
	value, err := strconv.ParseInt(digits, 10, 64)
	if !found || err != nil {
		return nil, fmt.Errorf("%w: %q is not a ranking's cursor", services.ErrRefused, r.Cursor)
	}
	return &services.Score{Name: name, Value: value}, nil
}

// RankPage makes a page from up to limit+1 scores in order.
func RankPage(scores []services.Score, limit int) services.ScorePage {
	if len(scores) > limit {
		return services.ScorePage{Scores: scores[:limit], Next: rankCursor(scores[limit])}
	}
	return services.ScorePage{Scores: scores}
}

// CompareKeys orders keys by store and then by name.
func CompareKeys(a, b services.Key) int {
	if a.Store != b.Store {
		return strings.Compare(a.Store, b.Store)
	}
	return strings.Compare(a.Name, b.Name)
}
