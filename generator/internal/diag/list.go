package diag

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// Errorf returns an error at a position.
func Errorf(pos Pos, rule, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: pos, Severity: Error, Rule: rule, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns the diagnostic with what to do about it.
func (d Diagnostic) WithHint(hint string) Diagnostic {
	d.Hint = hint
	return d
}

// From returns the diagnostics that an error carries, or the error as one.
func From(err error) List {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	return List{Errorf(Pos{}, "cannot-run", "%v", err)}
}

// WithoutPath drops the path and the system call from a file's error, for a
// message that names the file in its own words.
func WithoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Sorted returns the diagnostics by position, without exact repeats.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col,
			cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}
