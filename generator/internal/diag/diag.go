// Package diag holds the one kind of message that every command reports.
package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a file. File is relative to the project, with forward
// slashes. Line and Col start at 1; zero means unknown.
type Pos struct {
	File string
	Line int
	Col  int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Severity says whether a diagnostic fails the command.
type Severity string

// The severities, as JSON output spells them.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Notice  Severity = "notice"
)

// Diagnostic is one thing that is wrong, or worth knowing, at one place.
type Diagnostic struct {
	Pos      Pos
	Severity Severity
	Rule     string // a stable id, such as "unknown-key"
	Message  string // what is wrong, on one line
	Hint     string // what to do
	Source   string // the line at Pos
	Detail   string // further lines, such as a diff
}

// List is a set of diagnostics. As an error it carries all of them at once.
type List []Diagnostic

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Message
		if d.Pos.File != "" {
			lines[i] = d.Pos.String() + ": " + d.Message
		}
	}
	return strings.Join(lines, "\n")
}

// HasErrors reports whether any diagnostic is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns the list as an error if it has errors, and nil otherwise.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}
