package services

import "context"

// Instant is a whole back end as it was at one moment: what would be left if every server had died
// then. Later writes do not show in it, and it delays none of them. It is safe for concurrent use.
//
// A database keeps every value that an open Instant can see, so close it soon. After any error it may
// be gone for good, and then every read fails. No read ever shows another moment.
type Instant interface {
	// These are as in [DataStore].
	Get(ctx context.Context, key Key) (Entry, error)
	List(ctx context.Context, l Listing) (Page, error)
	Stores(ctx context.Context) ([]string, error)

	// These are as in [OrderedStore].
	Rank(ctx context.Context, r Ranking) (ScorePage, error)
	Boards(ctx context.Context, prefix string) ([]string, error)

	// Snapshot returns a server's snapshot of a key, or nil. It may be from shortly before the moment,
	// but never from after it. A later one could hold the effect of a letter or a trade that the
	// records lack, whereas an earlier one is what a crash leaves when the last beat is lost.
	Snapshot(ctx context.Context, server string, key Key) ([]byte, error)

	Close() error
}
