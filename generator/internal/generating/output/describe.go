package output

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// Removes reports whether the change deletes its file.
func (c Change) Removes() bool { return c.New == "" }

func (c Change) diff() string {
	from, to := "a/"+c.Path, "b/"+c.Path
	if c.Kind == Missing {
		from = "/dev/null"
	}
	if c.Removes() {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, c.Old, c.New)
}

func (c Change) diagnostic() diag.Diagnostic {
	var message string
	hint := "run `tidemark generate`"
	switch {
	case c.Kind == Missing:
		message = "this generated file is missing"
	case c.Kind == Changed:
		message = "this generated file is out of date"
	case c.Kind == Leftover:
		message = "no contract generates this file any more"
	case c.Kind == Foreign:
		message = "this file has no tidemark header, and stands where a generated file belongs"
		hint = "move it, rename the generated model, or replace it with `tidemark generate --force`"
	case c.Removes():
		message = "this file was edited by hand, and no contract generates it"
		hint = "keep its contract's files as your own with `tidemark eject`, or remove it with `tidemark generate --force`"
	default:
		message = "this generated file was edited by hand"
		hint = "make the change in the contract, then discard the edit with `tidemark generate --force`"
	}
	return diag.Errorf(diag.Pos{File: c.Path, Line: c.firstLine()}, string(c.Kind), "%s", message).WithHint(hint)
}

// firstLine returns the first line that differs below the header, whose hash always does.
func (c Change) firstLine() int {
	if c.Kind == Missing || c.Kind == Foreign || c.Removes() {
		return 0
	}
	before, after := strings.Split(c.Old, "\n"), strings.Split(c.New, "\n")
	for i := 1; i < len(before); i++ {
		if i >= len(after) || before[i] != after[i] {
			return i + 1
		}
	}
	return 1
}

// Diagnostics returns a finding for each change, with its diff unless brief.
func (p *Plan) Diagnostics(brief bool) diag.List {
	found := make(diag.List, len(p.Changes))
	for i, change := range p.Changes {
		if found[i] = change.diagnostic(); !brief {
			found[i].Detail = change.diff()
		}
	}
	return found
}

// Refusals returns the changes that would destroy someone's work.
func (p *Plan) Refusals() diag.List {
	var refused diag.List
	for _, change := range p.Changes {
		if change.Kind == Edited || change.Kind == Foreign {
			refused = append(refused, change.diagnostic())
		}
	}
	return refused
}
