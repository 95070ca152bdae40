package memory

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

func (r *revision) expired(now time.Time) bool { return now.Sub(r.replaced) > rules.Retention }

// replace moves a version into the history, if it is one to keep.
func (d *dataStore) replace(key services.Key, old *revision, now time.Time, keep bool) {
	if !keep && !rules.EarlierHour(old.written, now) {
		return
	}
	past := d.past[key]
	for len(past) > 0 && past[0].expired(now) {
		past[0] = revision{}
		past = past[1:]
	}
	old.replaced = now
	d.past[key] = append(past, *old)
}

// versions yields a key's versions, the last written first.
func (d *dataStore) versions(key services.Key, now time.Time) iter.Seq[*revision] {
	return func(yield func(*revision) bool) {
		if current := d.current(key); current != nil && !yield(current) {
			return
		}
		past := d.past[key]
		for i := range slices.Backward(past) {
			if !past[i].expired(now) && !yield(&past[i]) {
				return
			}
		}
	}
}

func (d *dataStore) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.exit()
	bound := rules.SerialBound(below)
	var found []services.Revision
	for r := range d.versions(key, d.now()) {
		if len(found) >= limit {
			break
		}
		if r.serial < bound {
			found = append(found, services.Revision{
				Version: rules.Version(r.serial), At: r.written, Cause: r.cause, Writer: r.writer, Size: len(r.value),
			})
		}
	}
	return found, nil
}

func (d *dataStore) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	if err := d.enter(ctx); err != nil {
		return services.Entry{}, err
	}
	defer d.exit()
	now := d.now()
	for r := range d.versions(key, now) {
		if r.is(version) {
			return r.entry(now), nil
		}
	}
	return services.Entry{}, nil
}

func (d *dataStore) Purge(ctx context.Context, key services.Key) error {
	if err := d.enter(ctx); err != nil {
		return err
	}
	defer d.exit()
	delete(d.past, key)
	return nil
}
