package wire

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// LockOwner is a server named in a lock or in a request for one.
type LockOwner struct {
	Server  string
	Session string // empty in requests and in ProfileService's locks

	stored jsontext.Value // as another library spelled it
}

// MarshalJSONTo writes [place id, job id, session]. Our place id is 0.
func (p *LockOwner) MarshalJSONTo(enc *jsontext.Encoder) error {
	if p.stored != nil {
		return enc.WriteValue(p.stored)
	}
	tokens := append(make([]jsontext.Token, 0, 5), jsontext.BeginArray, jsontext.Int(0), jsontext.String(p.Server))
	if p.Session != "" {
		tokens = append(tokens, jsontext.String(p.Session))
	}
	for _, token := range append(tokens, jsontext.EndArray) {
		if err := enc.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSON takes any table for a lock, as ProfileStore does.
func (p *LockOwner) UnmarshalJSON(text []byte) error {
	var items []jsontext.Value
	if err := unmarshal(text, &items); err != nil {
		return err
	}
	*p = LockOwner{stored: jsontext.Value(text).Clone()}
	for i, field := range []*string{&p.Server, &p.Session} {
		if i+1 < len(items) && items[i+1].Kind() == '"' {
			if err := json.Unmarshal(items[i+1], field); err != nil {
				return err
			}
		}
	}
	return nil
}

// Session identifies one tenure of one key.
type Session struct {
	Server string
	ID     string
	Count  int64
}

// Origin names a session whose snapshot may be newer than the record.
type Origin struct {
	Server string `json:"j"`
	Count  int64  `json:"c"`
	Snap   int64  `json:"q"`
	At     int64  `json:"at,omitzero"`
}

// Holder returns the session that holds the key, if any.
func (r Record) Holder() (Session, bool) {
	if r.Meta.Holder == nil {
		return Session{}, false
	}
	return Session{r.Meta.Holder.Server, r.Meta.Holder.Session, r.Meta.Count}, true
}

// HeldBy reports whether the record names this very session as its holder. A session may write only
// on a record of which that is true.
func (r Record) HeldBy(s Session) bool {
	holder, held := r.Holder()
	return held && holder == s
}

// Native reports whether the holder is a KeepBlox session and not ProfileStore's.
func (r Record) Native() bool {
	return r.Meta.Holder != nil && r.Meta.Own.Session != "" && r.Meta.Holder.Session == r.Meta.Own.Session
}

// Unsaved names the session whose beats may hold play that the record lacks.
func (r Record) Unsaved() (Origin, bool) {
	if r.Native() {
		return Origin{Server: r.Meta.Holder.Server, Count: r.Meta.Count, Snap: r.Meta.Own.Snap}, true
	}
	if owed := r.Meta.Own.Owed; owed != nil && r.Meta.Holder == nil && owed.At == r.Meta.Count {
		return *owed, true
	}
	return Origin{}, false
}

// Taken gives the key to a new session, whoever held it. It raises the load count, so no write or
// snapshot of an earlier session matches the record any more.
func (r Record) Taken(server, session string, beatsReliable bool, now int64) Record {
	own := &r.Meta.Own
	if holder, held := r.Holder(); held {
		own.From = &Origin{Server: holder.Server, Count: holder.Count, Snap: own.Snap}
	}
	r.Meta.Holder, r.Meta.Asker = &LockOwner{Server: server, Session: session}, nil
	r.Meta.Count++
	own.Session, own.Snap, own.Stamp, own.DataStamp, own.Owed = session, 0, [2]int64{}, 0, nil
	r.Mail.Seen.Reserved = ""
	return r.renewed(beatsReliable, now)
}

// Stamped renews the holder's lease and marks the write, so that the holder
// recognises it when the answer is lost.
func (r Record) Stamped(stamp int64, beatsReliable bool, now int64) Record {
	r.Meta.Own.Stamp = [2]int64{r.Meta.Count, stamp}
	return r.renewed(beatsReliable, now)
}

func (r Record) renewed(beatsReliable bool, now int64) Record {
	r.Meta.Updated = now
	r.Meta.Own.Exchange = r.exchange()
	r.Meta.Own.Lease++
	r.Meta.Own.Tracked = r.Meta.Own.Lease
	r.Meta.Own.BeatsReliable, r.Meta.Own.Quiet = beatsReliable, [2]int64{}
	r.Meta.Own.Pin, r.Meta.Own.Loan = [2]int64{}, nil
	return r
}

// PinnedFor pins a record that the holder has just stamped. The pin lasts until its next write at most.
func (r Record) PinnedFor(left time.Duration) Record {
	if left > 0 {
		r.Meta.Own.Pin = [2]int64{r.Meta.Own.Lease, (left + time.Millisecond - 1).Milliseconds()}
	}
	return r
}

// PinLeft is for how much longer the record is pinned, given the age of its lease. It is 0 if it is not pinned.
func (r Record) PinLeft(leaseAge time.Duration) time.Duration {
	pin := r.Meta.Own.Pin
	if !r.Native() || pin[0] != r.Meta.Own.Lease {
		return 0
	}
	return max(0, time.Duration(pin[1])*time.Millisecond-leaseAge)
}

// Freed removes the lock.
func (r Record) Freed() Record {
	r.Meta.Holder = nil
	r.Meta.Own.BeatsReliable = false
	return r
}

// Document reports whether the record has data and has never been locked.
func (r Record) Document() bool { return r.Exists() && r.Meta.Count == 0 && r.Meta.Holder == nil }

// Stamp is the stamp of the session's last write, or 0 if the record shows none.
func (r Record) Stamp(s Session) int64 {
	if own := r.Meta.Own; own.Session == s.ID && own.Stamp[0] == s.Count {
		return own.Stamp[1]
	}
	return 0
}

// FollowsRelease reports whether the record's session came straight after s and found the key free,
// which proves that the release of s has landed.
func (r Record) FollowsRelease(s Session) bool {
	own := r.Meta.Own
	tookOver := own.From != nil && own.From.Count >= s.Count
	return r.Meta.Count == s.Count+1 && own.Session != s.ID && own.Session != "" && !tookOver
}

// Asked files a request for the key; the empty server withdraws it.
func (r Record) Asked(server string) Record {
	r.Meta.Asker = nil
	if server != "" {
		r.Meta.Asker = &LockOwner{Server: server}
	}
	return r
}

// AskedBy reports whether the latest request is this server's.
func (r Record) AskedBy(server string) bool {
	return r.Meta.Asker != nil && r.Meta.Asker.Server == server
}

// AskedByAnother reports whether the latest request is some other server's.
func (r Record) AskedByAnother(server string) bool {
	return r.Meta.Asker != nil && r.Meta.Asker.Server != server
}

// LeaseAge is how long the lease has stood still, given the time since the
// record was last written by anyone.
func (r Record) LeaseAge(sinceWrite time.Duration) time.Duration {
	if quiet := r.Meta.Own.Quiet; quiet[0] == r.Meta.Own.Lease {
		return sinceWrite + time.Duration(quiet[1])*time.Millisecond
	}
	return sinceWrite
}

// Aged is for a write that is not the holder's. The back end's age of the key starts again at that
// write, which would make a dead holder look alive to the next load. So the record notes the lease's age.
func (r Record) Aged(leaseAge time.Duration) Record {
	if r.Native() {
		r.Meta.Own.Quiet = [2]int64{r.Meta.Own.Lease, leaseAge.Milliseconds()}
	}
	return r
}
