package cli

import (
	"fmt"
	"io"
	"time"
)

// progress shows how far a long command is: on one line of a terminal, and in a
// log on a line of its own now and then. A short command shows nothing.
type progress struct {
	out      io.Writer
	terminal bool
	last     time.Time
	drawn    bool
}

const (
	terminalInterval = 200 * time.Millisecond
	logInterval      = 15 * time.Second
	eraseLine        = "\r\x1b[K"
)

func (a *app) newProgress() *progress {
	return &progress{out: a.stderr, terminal: isTerminal(a.stderr), last: time.Now()}
}

// show takes the share of the stage that is done, or zero if that is unknown.
func (p *progress) show(stage string, done float64) {
	if done > 0 {
		stage = fmt.Sprintf("%s, %d%%", stage, int(100*done))
	}
	switch waited := time.Since(p.last); {
	case p.terminal && waited >= terminalInterval:
		fmt.Fprint(p.out, eraseLine+stage)
		p.last, p.drawn = time.Now(), true
	case waited >= logInterval:
		fmt.Fprintln(p.out, stage)
		p.last = time.Now()
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, eraseLine)
	}
}
