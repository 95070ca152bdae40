package operator

import (
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func keyAt(a wire.Address) services.Key { return services.Key{Store: a.Store, Name: a.Key} }

// Arrived returns those of a record's parcels that have reached a queue. A parcel stays in the outbox
// for a while after that, and its contents are then in two records.
func Arrived(op *ops.Op, key services.Key, r wire.Record) (arrived []wire.Parcel, err error) {
	for _, parcel := range r.Meta.Own.Outbox {
		there, err := hasArrived(op, key, r, parcel)
		if err != nil {
			return nil, err
		}
		if there {
			arrived = append(arrived, parcel)
		}
	}
	return arrived, nil
}

func hasArrived(op *ops.Op, key services.Key, r wire.Record, parcel wire.Parcel) (bool, error) {
	listedAs, backAs := parcel.ID, names.RefusalID(parcel.ID)
	if parcel.Returned {
		listedAs = backAs
	} else if cameBack, err := once.Has(op, key, wire.MailIDs, r.IDs(wire.MailIDs), backAs); cameBack || err != nil {
		return cameBack, err
	}
	recipient, err := commit.ReadAny(op, keyAt(parcel.To))
	if err != nil {
		return false, err
	}
	return once.Has(op, keyAt(parcel.To), wire.MailIDs, recipient.IDs(wire.MailIDs), listedAs)
}
