package main

import "testing"

func TestEditTakesTheSchemaVersionThatWasSeen(t *testing.T) {
	const patch = `[{"op":"test","path":"/Coins","value":40},{"op":"replace","path":"/Coins","value":50}]`
	s := newShell(t)
	s.given(`{"key":"ann","value":{"Data":{"Coins":40},"GlobalUpdates":[0,[]],`+
		`"MetaData":{"SessionLoadCount":1,"KeepBlox":{"schemaVersion":1}}}}`).run(exitOK, "import", "Players", "-")
	s.run(exitOK, "get", "Players", "ann", "--json").says(`"schemaVersion":1`)
	s.run(exitRefused, "edit", "Players", "ann", "--patch", patch, "--schema-version", "0").says("the data is at 1")
	s.run(exitOK, "edit", "Players", "ann", "--patch", patch, "--dry-run")
	s.run(exitOK, "edit", "Players", "ann", "--patch", patch, "--schema-version", "1")
}
