package admin

import "github.com/keepblox-go/keepblox/internal/operator"

// ErrNeedsForce means that a restore, a drop or an overwrite could destroy or duplicate value, and was not made.
var ErrNeedsForce = operator.ErrNeedsForce

// Option changes a restore or a drop.
type Option func(*changeOptions)

type changeOptions struct{ force bool }

// Force allows what would give [ErrNeedsForce].
func Force() Option { return func(o *changeOptions) { o.force = true } }

func isForced(options []Option) bool {
	var o changeOptions
	for _, option := range options {
		if option != nil {
			option(&o)
		}
	}
	return o.force
}

// noteForce adds to what the audit log says of a change.
func noteForce(detail string, force bool) string {
	if force {
		return detail + ", forced"
	}
	return detail
}
