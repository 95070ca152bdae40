package main

import (
	"strings"
	"testing"
)

func TestADropAndAnEraseSendTransfersBack(t *testing.T) {
	s := newShell(t)
	const from = `"from":{"store":"Players","key":"bob"}`
	mailed := strings.Replace(annLine, "[0,[]]",
		`[2,[[1,{"id":"t1",`+from+`},{"Item":"bow"}],[2,{"id":"t2",`+from+`},{"Item":"axe"}]]]`, 1)
	s.given(mailed+strings.Replace(annLine, "ann", "bob", 1)).run(exitOK, "import", "Players", "-")
	s.run(exitOK, "drop", "Players", "ann", "1", "--dry-run").says("would be sent back")
	s.run(exitOK, "drop", "Players", "ann", "1", "--yes").says("are sent back")
	s.run(exitOK, "erase", "Players", "ann", "--yes").says("Transfers sent back: 1")
	s.run(exitOK, "mail", "Players", "bob").prints(`INDEX  KIND      FROM         ID  BODY
1      returned  Players/ann  t1  {"Item":"bow"}
2      returned  Players/ann  t2  {"Item":"axe"}
`)
}

func TestGoingBackAcrossATradeNeedsForce(t *testing.T) {
	s := newShell(t)
	traded := strings.NewReplacer(`"sword"`, ``, `Count":1`, `Count":1,"KeepBlox":{"exchange":"x"}`).Replace(annLine)
	s.given(annLine).run(exitOK, "import", "Players", "-")
	s.given(traded).run(exitRefused, "import", "Players", "-", "--overwrite").says("a trade", "--force")
	s.given(traded).run(exitUsage, "import", "Players", "-", "--force").says("--overwrite")
	s.given(traded).run(exitOK, "import", "Players", "-", "--overwrite", "--force")

	old := s.oldest("ann")
	s.run(exitRefused, "restore", "Players", "ann", old, "--dry-run").says("sword", "a trade", "--force")
	s.run(exitRefused, "restore", "Players", "ann", old, "--yes").says("a trade", "--force")
	s.run(exitOK, "restore", "Players", "ann", old, "--yes", "--force").says("can duplicate", "Restored")
	s.run(exitOK, "audit", "--limit", "1").says("restore", "forced")
}
