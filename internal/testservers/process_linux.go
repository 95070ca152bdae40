package testservers

import (
	"os"
	"syscall"
)

// attributes also make a server end with a test that was killed or timed out.
func attributes(owner *account, crash os.Signal) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: crash.(syscall.Signal)}
	if owner != nil {
		attr.Credential = &syscall.Credential{Uid: uint32(owner.uid), Gid: uint32(owner.gid)}
	}
	return attr
}
