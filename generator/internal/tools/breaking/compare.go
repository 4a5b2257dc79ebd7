package breaking

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Change is one difference between two versions of a contract.
type Change struct {
	Rule *Rule
	// Key is the key that changed, as contract.Keys spells it, and Path is the
	// same with the names of the field, model or measure in it.
	Key, Path string
	Pos       diag.Pos
	Message   string

	field *contract.Field // in the new contract, if the change is to a field
}

// comparison collects the changes between two versions of one contract.
type comparison struct {
	old, new  *contract.Contract
	today     contract.Day
	successor successors
	changes   []Change
}

// scope is a place in a contract: its top, or a field, model or measure.
type scope struct {
	*comparison
	key, path string // prefixes; empty, or ending in a dot
	field     *contract.Field
}

func compareContracts(before, after *contract.Contract, successor successors, today contract.Day) []Change {
	c := &comparison{old: before, new: after, today: today, successor: successor}
	top := scope{comparison: c}
	top.identity()
	top.source()
	top.grain()
	top.clocks()
	top.delivery()
	top.fields()
	top.holds()
	top.terms()
	top.checks()
	top.models()
	top.relations()
	return c.changes
}

// item returns the scope of a named entry of one of this scope's lists.
func (s scope) item(list, name string) scope {
	return scope{comparison: s.comparison, key: s.key + list + ".", path: s.path + list + "." + name + "."}
}

func (s scope) report(r *Rule, key, format string, args ...any) {
	s.changes = append(s.changes, Change{
		Rule: r, Key: s.key + key, Path: s.path + key, Pos: s.new.At(s.path + key),
		Message: fmt.Sprintf(format, args...), field: s.field,
	})
}

// reportItem reports that this scope's entry as a whole came or went.
func (s scope) reportItem(r *Rule, what string) {
	s.report(r, "name", "%s %s", strings.TrimSuffix(s.path, "."), what)
}

// differ reports a key whose value is not the same. Values are as shown to the
// user, and empty where the key is not set.
func (s scope) differ(r *Rule, key, before, after string) {
	switch {
	case before == after:
	case before == "":
		s.report(r, key, "%s%s is now %s", s.path, key, after)
	case after == "":
		s.report(r, key, "%s%s is no longer %s", s.path, key, before)
	default:
		s.report(r, key, "%s%s changes from %s to %s", s.path, key, before, after)
	}
}

// description compares free text, which is too long to show. Line wrapping is no change.
func (s scope) description(before, after string) {
	if !slices.Equal(strings.Fields(before), strings.Fields(after)) {
		s.report(textChanged, "description", "%sdescription changes", s.path)
	}
}

// definition compares text that says what the numbers mean. Writing it down for
// the first time, or changing its case, spacing or full stop, changes nothing.
func (s scope) definition(r *Rule, key, before, after string) {
	gist := func(text string) string { return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".") }
	// In a unit, case matters: mW is not MW.
	same := gist(before) == gist(after) || r != unitChanged && strings.EqualFold(gist(before), gist(after))
	switch {
	case before == after:
	case before == "" || same:
		s.report(textChanged, key, "%s%s is now %s", s.path, key, quoted(after))
	default:
		s.report(r, key, "%s%s changes from %s to %s", s.path, key, diag.Quote(before), diag.Quote(after))
	}
}

func either(condition bool, ifSo, otherwise *Rule) *Rule {
	if condition {
		return ifSo
	}
	return otherwise
}

// fieldSet compares fields whose order means nothing. A renamed one is the same.
func (s scope) fieldSet(r *Rule, key string, before, after []*contract.Field) {
	s.differ(r, key, set(mapped(before, s.successor.name)), set(mapped(after, s.successor.name)))
}

func (s scope) oneField(r *Rule, key string, before, after *contract.Field) {
	s.differ(r, key, s.successor.name(before), s.successor.name(after))
}

func (s scope) condition(r *Rule, key string, before, after contract.Condition) {
	s.differ(r, key, s.conditionText(before), s.conditionText(after))
}

func (c *comparison) conditionText(condition contract.Condition) string {
	if len(condition) == 0 {
		return ""
	}
	clauses := make([]string, len(condition))
	for i, clause := range condition {
		values := set(valueTexts(clause.Values))
		if clause.Not {
			values = "{not: " + values + "}"
		}
		clauses[i] = c.successor.name(clause.Field) + ": " + values
	}
	slices.Sort(clauses)
	return "{" + strings.Join(clauses, ", ") + "}"
}
