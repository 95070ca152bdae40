package services

import "errors"

var (
	// ErrConflict means that a conditional call found another version and
	// changed nothing.
	ErrConflict = errors.New("the stored version has changed")

	// ErrRefused means that the service did not take the call and will refuse
	// it again: a value over its limit, say. An outage is never ErrRefused.
	ErrRefused = errors.New("refused by the service")

	// ErrDenied means that the service did not take the call, because the caller
	// lacks a right. Nothing is wrong with the value, so a session keeps it and tries
	// again, while other calls fail at once.
	ErrDenied = errors.New("a right is missing")

	// ErrBeatsLost means that a beat built on an earlier one that the service
	// no longer holds. Nothing was stored; the next beat must carry everything.
	ErrBeatsLost = errors.New("the service no longer holds this server's beats")
)
