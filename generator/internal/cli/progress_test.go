package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyOnALongRun(t *testing.T) {
	for terminal, want := range map[bool]string{
		true:  eraseLine + "reading, 50%" + eraseLine + "sorting" + eraseLine,
		false: "sorting\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := &progress{out: &out, terminal: terminal, last: time.Now()}
			p.show("reading", 0.1)
			time.Sleep(time.Second)
			p.show("reading", 0.5)
			time.Sleep(time.Minute)
			p.show("sorting", 0)
			p.clear()
			if out.String() != want {
				t.Errorf("terminal %v: got %q, want %q", terminal, out.String(), want)
			}
		})
	}
}
