//go:build !linux

package engine

// surelyInPlace has no quicker way to tell than its caller has.
func (file) surelyInPlace() bool { return false }
