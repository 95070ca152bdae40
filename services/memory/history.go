package memory

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/retention"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// keptRevision is a replaced version. Other versions of the key may share the memory of its parts.
type keptRevision struct {
	revision // without its value
	retention.Parts
	label    retention.Label
	replaced time.Time
}

func (k keptRevision) expired(now time.Time) bool { return now.Sub(k.replaced) > rules.Retention }

// replace moves a version into the history, if it is one to keep, and drops those that it pushes out.
func (d *dataStore) replace(old *revision, by services.Write, now time.Time) {
	lastOfItsHour := rules.EarlierHour(old.written, now)
	if !by.KeepPrevious && !lastOfItsHour {
		return
	}
	kept := keptRevision{revision: *old, Parts: retention.Split(old.value.whole()), replaced: now}
	kept.value = nil
	kept.label = retention.NewLabel(old.serial, kept.Data.Sum, lastOfItsHour, by.Cause)

	past := slices.DeleteFunc(d.past[by.Key], func(k keptRevision) bool { return k.expired(now) })
	kept.Data, kept.Lock, kept.Tail = shared(past, kept.Data), slices.Clone(kept.Lock), shared(past, kept.Tail)
	var before *retention.Label
	if len(past) > 0 {
		before = &past[len(past)-1].label
	}
	retention.Follow(before, &kept.label)
	d.past[by.Key] = withoutSurplus(append(past, kept))
}

// shared returns an earlier version's copy of a part, or else a new one that holds on to no other bytes.
func shared(past []keptRevision, part retention.Part) retention.Part {
	for i := range past {
		switch part.Sum {
		case past[i].Data.Sum:
			return past[i].Data
		case past[i].Tail.Sum:
			return past[i].Tail
		}
	}
	part.Bytes = slices.Clone(part.Bytes)
	return part
}

func withoutSurplus(past []keptRevision) []keptRevision {
	labels := make([]retention.Label, len(past))
	for i := range past {
		labels[i] = past[i].label
	}
	surplus := retention.Surplus(labels)
	return slices.DeleteFunc(past, func(k keptRevision) bool { return slices.Contains(surplus, k.serial) })
}

// versions yields a key's versions, the last written first. The current one comes uncut.
func (d *dataStore) versions(key services.Key, now time.Time) iter.Seq[keptRevision] {
	return func(yield func(keptRevision) bool) {
		current := d.current(key)
		if current != nil {
			parts := retention.Parts{Lock: current.value.whole()}
			if !yield(keptRevision{revision: *current, Parts: parts}) {
				return
			}
		}
		for _, kept := range slices.Backward(d.past[key]) {
			if !kept.expired(now) && !yield(kept) {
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
				Version: rules.Version(r.serial),
				At:      r.written,
				Cause:   r.cause,
				Writer:  r.writer,
				Size:    len(r.Data.Bytes) + len(r.Lock) + len(r.Tail.Bytes),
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
			r.value = newValue(slices.Concat(r.Data.Bytes, r.Lock, r.Tail.Bytes), nil, nil)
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
