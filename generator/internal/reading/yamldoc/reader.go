package yamldoc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// maxErrors keeps a file of nonsense from costing more than a real one.
const maxErrors = 200

// Reader takes typed values from nodes and collects every problem on the way.
// Its methods return the zero value for an absent (nil) node, and say nothing.
type Reader struct {
	Diags diag.List
	// reported holds the nodes with an error: a second one would be its echo.
	reported map[*Node]bool
}

// Errorf reports an error at a node, unless the node has one already. The
// result is valid until the next error, for setting a Hint.
func (r *Reader) Errorf(at *Node, rule, format string, args ...any) *diag.Diagnostic {
	if r.reported[at] || len(r.Diags) > maxErrors {
		return &diag.Diagnostic{}
	}
	if r.reported == nil {
		r.reported = map[*Node]bool{}
	}
	r.reported[at] = true
	return r.add(at, rule, fmt.Sprintf(format, args...))
}

func (r *Reader) add(at *Node, rule, message string) *diag.Diagnostic {
	if len(r.Diags) > maxErrors {
		return &diag.Diagnostic{}
	}
	if len(r.Diags) == maxErrors {
		rule, message = "limit", fmt.Sprintf("more than %d errors; the rest are left out", maxErrors)
	}
	problem := diag.Diagnostic{Severity: diag.Error, Rule: rule, Message: message}
	if at != nil {
		problem.Pos, problem.Source = at.Pos, at.Line
	}
	r.Diags = append(r.Diags, problem)
	return &r.Diags[len(r.Diags)-1]
}

// Suggest returns a hint for a word that is none of the known ones.
func (r *Reader) Suggest(word string, known []string) string {
	if len(r.Diags) > maxErrors {
		return ""
	}
	return diag.Suggest(word, known)
}

func (r *Reader) expected(n *Node, want string) *diag.Diagnostic {
	found := map[Kind]string{Null: "no value", Scalar: diag.Quote(n.Text), List: "a list", Map: "a map"}[n.Kind]
	return r.Errorf(n, "wrong-type", "expected %s, found %s", want, found)
}

// Entries returns the entries of a map with any keys. A Null has none.
func (r *Reader) Entries(n *Node) []Entry {
	if n == nil {
		return nil
	}
	if n.Kind != Map && n.Kind != Null {
		r.expected(n, "a map of keys and values")
	}
	return n.Entries
}

// Map checks that n is a map with no keys but the known ones, and returns it.
func (r *Reader) Map(n *Node, known ...string) *Node {
	for _, entry := range r.Entries(n) {
		if slices.Contains(known, entry.Key.Text) {
			continue
		}
		hint := r.Suggest(entry.Key.Text, known)
		if entry.Value.Kind == Null && strings.Contains(entry.Key.Line, "{") && !strings.HasPrefix(hint, "did") {
			hint = "within { }, put a space after each colon, and quote text that holds a comma"
		}
		r.Errorf(entry.Key, "unknown-key", "unknown key %s", diag.Quote(entry.Key.Text)).Hint = hint
	}
	return n
}

// Require reports each of the keys that the map lacks.
func (r *Reader) Require(n *Node, keys ...string) {
	if !n.Is(Map) && !n.Is(Null) {
		return
	}
	for _, key := range keys {
		if n.Get(key) == nil {
			r.add(n, "missing-key", fmt.Sprintf("the key %q is required", key)).Hint = "add it here"
		}
	}
}

// List returns a list's items. A Null has none.
func (r *Reader) List(n *Node) []*Node {
	if n == nil {
		return nil
	}
	if n.Kind != List && n.Kind != Null {
		r.expected(n, "a list").Hint = `write [a, b], or start each item with "- "`
	}
	return n.Items
}

// OneOrMany returns a list's items, or any other value as a list of one.
func OneOrMany(n *Node) []*Node {
	switch {
	case n == nil || n.Kind == Null && n.Text == "":
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Text returns a scalar as it was typed, and whether n is one.
func (r *Reader) Text(n *Node) (string, bool) {
	if n == nil {
		return "", false
	}
	if n.Kind != Scalar {
		r.expected(n, "a single value")
		return "", false
	}
	return n.Text, true
}

// String returns a scalar as it was typed.
func (r *Reader) String(n *Node) string {
	text, _ := r.Text(n)
	return text
}

// Bool reads true or false.
func (r *Reader) Bool(n *Node) bool {
	text, present := r.Text(n)
	value, ok := parseBool(text)
	if present && !ok {
		r.expected(n, "true or false")
	}
	return value
}

// Int reads a whole decimal number from least to most.
func (r *Reader) Int(n *Node, least, most int) int {
	text, present := r.Text(n)
	value, err := strconv.Atoi(text)
	if present && (err != nil || value < least || value > most) {
		r.expected(n, fmt.Sprintf("a whole number from %d to %d", least, most))
		return 0
	}
	return value
}

// OneOf reads one of the allowed words.
func (r *Reader) OneOf(n *Node, allowed ...string) string {
	text, present := r.Text(n)
	if present && !slices.Contains(allowed, text) {
		r.Errorf(n, "invalid-value", "unknown value %s", diag.Quote(text)).Hint = r.Suggest(text, allowed)
		return ""
	}
	return text
}
