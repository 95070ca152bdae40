//go:build !linux

package testservers

import (
	"os"
	"syscall"
)

// attributes change nothing: only on Linux can tests run as root.
func attributes(*account, os.Signal) *syscall.SysProcAttr { return nil }
