// Package transcripts shows the protocol at work. It holds only tests, each a short story on the
// simulator whose timeline is checked against a file in testdata. Those files are meant to be read.
//
// A line names a server and says what it did:
//
//	# text                      the story explains what follows
//	game: ...                   the game's call to the library, or its result
//	ana <- writeDone{...}       the actor of a profile handles a message; see actors/messages.go
//	put ana (save) => ...       a call reaches a service; after the arrow is what the key now holds
//	FAULT ...                   something goes wrong
//
// Times, sizes, ids, routine beats and repeated polls are left out, so a file changes only when the
// order of the protocol does. After such a change, write the files again and read the diff:
//
//	go test ./specs/transcripts -update
package transcripts
