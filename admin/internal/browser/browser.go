//go:build unix

// Package browser lets tests and benchmarks use the console in headless Chromium.
package browser

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tab is driven through the DevTools protocol on a pipe. Its methods fail T.
type Tab struct {
	T       testing.TB
	to      *os.File
	from    *bufio.Reader
	sent    int
	session string
}

// Open starts a browser that lasts as long as the test.
func Open(t testing.TB) *Tab {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("skipped: put chromium on PATH to run this test (apt-get install chromium)")
	}
	folder, err := os.MkdirTemp("", "chromium")
	if err != nil {
		t.Fatal(err)
	}
	browser := exec.Command(program,
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir="+folder)
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox") // it will not start as root with one
	}
	commands, to, err := os.Pipe()
	from, replies, err2 := os.Pipe()
	if err != nil || err2 != nil {
		t.Fatal(err, err2)
	}
	browser.ExtraFiles, browser.SysProcAttr = []*os.File{commands, replies}, &syscall.SysProcAttr{Setpgid: true}
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait() // "killed"
		to.Close()
		from.Close()
		os.RemoveAll(folder)
	})
	_ = from.SetReadDeadline(time.Now().Add(20 * time.Minute)) // only so that a hang ends
	b := &Tab{T: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, target)).SessionID
	return b
}

type result struct {
	TargetID  string `json:"targetId"`
	SessionID string `json:"sessionId"`
	Result    struct {
		Value jsontext.Value `json:"value"`
	} `json:"result"`
	Exception jsontext.Value `json:"exceptionDetails"`
}

type message struct {
	ID      int            `json:"id"`
	Session string         `json:"sessionId,omitzero"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  result         `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

func (b *Tab) call(method, params string) result {
	b.T.Helper()
	b.sent++
	command, err := json.Marshal(message{ID: b.sent, Session: b.session, Method: method, Params: []byte(params)})
	if err == nil {
		_, err = b.to.Write(append(command, 0))
	}
	if err != nil {
		b.T.Fatalf("%s: %v", method, err)
	}
	for {
		var m message
		text, err := b.from.ReadBytes(0)
		if err == nil {
			err = json.Unmarshal(bytes.TrimSuffix(text, []byte{0}), &m)
		}
		if err != nil {
			b.T.Fatalf("%s: %v", method, err)
		}
		if m.ID == b.sent {
			if m.Error != nil || m.Result.Exception != nil {
				b.T.Fatalf("%s: %s%s", method, m.Error, m.Result.Exception)
			}
			return m.Result
		}
	}
}

func quoted(text string) []byte {
	literal, _ := jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
	return literal
}

// Visit goes to an address.
func (b *Tab) Visit(address string) {
	b.T.Helper()
	b.call("Page.enable", `{}`)
	b.call("Page.navigate", fmt.Sprintf(`{"url":%s}`, quoted(address)))
}

// Eval returns the value of an expression, as JSON.
func (b *Tab) Eval(expression string) string {
	b.T.Helper()
	params := fmt.Sprintf(`{"expression":%s,"awaitPromise":true,"returnByValue":true}`, quoted(expression))
	return string(b.call("Runtime.evaluate", params).Result.Value)
}

// With waits for an element that holds the text, and runs a statement with it as e.
func (b *Tab) With(selector, text, statement string) {
	b.T.Helper()
	b.Eval(fmt.Sprintf(`(async (selector, text) => {
		for (let tries = 0; tries < 3000; tries++) {
			const e = !document.querySelector("[aria-busy=true]") &&
				[...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text));
			if (e) { %s; return; }
			await new Promise((wake) => setTimeout(wake, 20));
		}
		throw new Error("no " + selector + " holds " + text + " in: " + document.body.innerText);
	})(%s, %s)`, statement, quoted(selector), quoted(text)))
}

// See waits for an element that holds the text.
func (b *Tab) See(selector, text string) { b.T.Helper(); b.With(selector, text, "") }

// Click waits for an element that holds the text, and clicks it.
func (b *Tab) Click(selector, text string) { b.T.Helper(); b.With(selector, text, "e.click()") }

// Enter fills in the open dialog's first field.
func (b *Tab) Enter(text string) {
	b.T.Helper()
	b.With("dialog[open] .field :is(input, textarea)", "",
		fmt.Sprintf(`e.value = %s; e.dispatchEvent(new Event("input", {bubbles: true}))`, quoted(text)))
}
