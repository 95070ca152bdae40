package sim

import "testing"

// A task that is slow, or waits for a goroutine that the machine has yet to run, is not blocked.
func TestOnlyAnIdleProcessCountsAsBlocked(t *testing.T) {
	const task = "goroutine 9 [sync.Mutex.Lock, 2 minutes]:\nmine()\nsched.(*Scheduler).guard()"
	for other, want := range map[string]bool{
		"[sleep]:\nsched.(*Scheduler).guard()":  true,
		"[coroutine]:\nmine()":                  true,
		"[chan receive]:\nf()":                  true,
		"[syscall]:\nos/signal.signal_recv()":   true,
		"[running]:\nsim.(*watchdog).wait(0x1)": true,
		"[runnable]:\nf()":                      false,
		"[running]:\nf()":                       false,
		"[syscall]:\nsyscall.write()":           false,
		"[GC assist wait]:\nf()":                false,
	} {
		stack, idle := examine(task+"\n\ngoroutine 10 "+other+"\n", "mine(")
		if idle != want || idle && stack != task {
			t.Errorf("beside %q: idle is %v, with the stack %q", other, idle, stack)
		}
	}
}
