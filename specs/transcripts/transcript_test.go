package transcripts

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// rewrites are applied in order to the text of each line of the trace.
var rewrites = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`Players__trades/\S+`), "trade-record"},
	{regexp.MustCompile(`Players/`), ""},
	{regexp.MustCompile(`^publish KB_`), "send a message to "},
	{regexp.MustCompile(`\b([A-Z])-[0-9a-f]{16}\b`), "$1"},
	{regexp.MustCompile(` \d+ B\b`), ""},
	{regexp.MustCompile(`^level=DEBUG msg=profile key=(\S+) handles="?(.*?)"?$`), "$1 <- $2"},
	{regexp.MustCompile(`^level=WARN msg="keepblox: (\w+)" store=\S+ key=(\S+) .*`), "reports a failed $1 of $2"},
	{regexp.MustCompile(`, error: <nil>`), ""},
	{regexp.MustCompile(`\{end: true, freed: false\}`), "{end}"},
	{regexp.MustCompile(`\{end: false, freed: true\}`), "{freed}"},
	{regexp.MustCompile(` arrives: the stored version has changed$`), " => conflict"},
	{regexp.MustCompile(` arrives$`), ""},
	{regexp.MustCompile(`^(.*) meets a FAULT: (.*)`), "FAULT $2: $1"},
	{regexp.MustCompile(`^FAULT: `), "FAULT "},
	{regexp.MustCompile(`^CRASHES$`), "FAULT the server crashes"},
	{regexp.MustCompile(`^look (\S+) at (\S+)`), "look at $2's beat and its snapshot of $1"},
	{regexp.MustCompile(`^notify at (\S+)`), "leave a notice for $1's next beat"},
	{regexp.MustCompile(`^leave$`), "mark its last beat as that of a server that has left"},
	{regexp.MustCompile(`^list-snapshots at (\S+)`), "list the keys in $1's last beat"},
	{regexp.MustCompile(`^list at Players__trades`), "list the dead server's trade records"},
	{regexp.MustCompile(`^retire at (\S+)`), "remove $1's last beat"},
}

// routine matches the lines that no story needs.
var routine = regexp.MustCompile(
	`^(starts|subscribe|deliver|list-servers|latency|FAULT begins|fault ends)|<- (timerFired|beatHealthChanged)`)

// The story logs what a key holds as a write lands, which is just before the trace has the write's own line.
const holdsPrefix = "=> "

// transcribe turns a simulator's trace into a transcript.
func transcribe(trace string) string {
	var lines []string
	var holds string
	drafted := map[string]bool{} // the servers whose next beat carries a new snapshot
	for line := range strings.Lines(trace) {
		fields := strings.Fields(line) // the time, the server, and the text
		server, text := fields[1], strings.Join(fields[2:], " ")
		if strings.HasPrefix(text, "#") {
			if len(lines) > 0 && !strings.HasPrefix(lines[len(lines)-1], "#") {
				lines = append(lines, "")
			}
			lines = append(lines, text)
			continue
		}
		for _, r := range rewrites {
			text = r.pattern.ReplaceAllString(text, r.replacement)
		}
		switch {
		case routine.MatchString(text), strings.Contains(text, "keepblox__stores"), text == "beat" && !drafted[server]:
			continue
		case text == "beat":
			text, drafted[server] = "beat, with the new snapshot", false
		case strings.HasSuffix(text, "<- snapshotDrafted"):
			drafted[server] = true
		case strings.HasPrefix(text, "FAULT fail:") && slices.Contains(lines, server+"  "+text):
			continue
		case strings.HasPrefix(text, holdsPrefix):
			if holds == "" {
				holds = " " + text
			} else { // the write is of several keys
				holds += "; " + strings.TrimPrefix(text, holdsPrefix)
			}
			continue
		}
		lines = append(lines, server+"  "+text+holds)
		holds = ""
	}
	return strings.Join(collapsePolls(lines), "\n") + "\n"
}

// poll matches the calls that a load makes side by side, and repeats for as long as it has to wait.
var poll = regexp.MustCompile(`^\S+  (get \w+$|look|send a message|leave a notice)`)

// collapsePolls sorts each run of such calls and drops its repeats. Their order and number depend on timing.
func collapsePolls(lines []string) (kept []string) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && poll.MatchString(lines[n-1]) && poll.MatchString(lines[n]) {
			n++
		}
		kept = append(kept, slices.Compact(slices.Sorted(slices.Values(lines[:n])))...)
		lines = lines[n:]
	}
	return kept
}

// firstDifference describes where two transcripts part.
func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	i := 0
	for i < min(len(gotLines), len(wantLines))-1 && gotLines[i] == wantLines[i] {
		i++
	}
	const empty = "(nothing)"
	return fmt.Sprintf("line %d is\n\t%s\nand the file has\n\t%s",
		i+1, cmp.Or(gotLines[i], empty), cmp.Or(wantLines[i], empty))
}
