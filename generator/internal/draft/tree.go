package draft

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/yamldoc"
)

// Node is a YAML value. Those that were read from a file keep their position,
// so that a fault in a draft can be shown where it came from.
type Node = yamldoc.Node

// Text returns a scalar that every YAML reader takes for a string.
func Text(text string) *Node { return &Node{Kind: yamldoc.Scalar, Text: text, Quoted: true} }

// Word returns a scalar that is written without quotes where it can be.
func Word(text string) *Node { return &Node{Kind: yamldoc.Scalar, Text: text} }

// Optional is Text, or nil for the empty string.
func Optional(text string) *Node {
	if text == "" {
		return nil
	}
	return Text(text)
}

// List returns a list, or nil if there are no items.
func List(items ...*Node) *Node {
	if len(items) == 0 {
		return nil
	}
	return &Node{Kind: yamldoc.List, Items: items}
}

// Texts returns a List of Text.
func Texts(texts []string) *Node {
	var items []*Node
	for _, text := range texts {
		items = append(items, Text(text))
	}
	return List(items...)
}

// Pair is an entry of a Map.
type Pair struct {
	Key   string
	Value *Node
}

// Map returns the pairs that have a value, or nil if none has.
func Map(pairs ...Pair) *Node {
	var n *Node
	for _, pair := range pairs {
		n = With(n, pair.Value, pair.Key)
	}
	return n
}

// With returns a copy of a map with a value set at a path of keys. A nil value
// changes nothing.
func With(n, value *Node, path ...string) *Node {
	if value == nil {
		return n
	}
	if len(path) == 0 {
		return value
	}
	changed := Node{Kind: yamldoc.Map}
	if n.Is(yamldoc.Map) {
		changed = *n
		changed.Entries = slices.Clone(n.Entries)
	}
	at := slices.IndexFunc(changed.Entries, func(entry yamldoc.Entry) bool { return entry.Key.Text == path[0] })
	if at < 0 {
		at, changed.Entries = len(changed.Entries), append(changed.Entries, yamldoc.Entry{Key: Text(path[0])})
	}
	changed.Entries[at].Value = With(changed.Entries[at].Value, value, path[1:]...)
	return &changed
}

// Without returns a copy of a map without some keys, or nil if none is left.
func Without(n *Node, keys ...string) *Node {
	if !n.Is(yamldoc.Map) {
		return nil
	}
	changed := *n
	changed.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(entry yamldoc.Entry) bool { return slices.Contains(keys, entry.Key.Text) })
	if len(changed.Entries) == 0 {
		return nil
	}
	return &changed
}

// Comments are written after the value that they belong to.
type Comments map[*Node]string

// flowWidth is the longest list or map that is written on one line.
const flowWidth = 88

// Render writes a map as YAML. yaml.v3 could, but not with blank lines between
// sections, and it misplaces comments around flow collections.
func Render(root *Node, comments Comments) string {
	r := renderer{comments: comments}
	wasBlock := false
	for i, entry := range root.Entries {
		_, isFlow := r.flow(entry.Value, flowWidth)
		if i > 0 && (wasBlock || !isFlow) {
			r.out.WriteString("\n")
		}
		r.entry(entry, "", "")
		wasBlock = !isFlow
	}
	return r.out.String()
}

type renderer struct {
	out      strings.Builder
	comments Comments
}

func (r *renderer) entry(entry yamldoc.Entry, lead, indent string) {
	start := lead + scalar(Text(entry.Key.Text)) + ":"
	if text, ok := r.flow(entry.Value, flowWidth-len(start)); ok {
		r.line(start+" "+text, entry.Value)
		return
	}
	r.line(start, entry.Value)
	r.block(entry.Value, indent+"  ", indent+"  ")
}

// block writes a collection whose first line starts with lead.
func (r *renderer) block(n *Node, lead, indent string) {
	for _, entry := range n.Entries {
		r.entry(entry, lead, indent)
		lead = indent
	}
	for _, item := range n.Items {
		if text, ok := r.flow(item, flowWidth-len(lead)); ok {
			r.line(lead+"- "+text, item)
		} else {
			if r.comments[item] != "" {
				r.line(indent[1:], item)
			}
			r.block(item, lead+"- ", indent+"  ")
		}
		lead = indent
	}
}

func (r *renderer) line(text string, n *Node) {
	if comment := r.comments[n]; comment != "" {
		text += " # " + strings.Join(strings.FieldsFunc(comment, func(c rune) bool { return c == ' ' || !strconv.IsPrint(c) }), " ")
	}
	r.out.WriteString(text + "\n")
}

// flow writes a value on one line, unless it is a collection that is too long,
// holds maps, or holds a comment.
func (r *renderer) flow(n *Node, room int) (string, bool) {
	if n.Kind != yamldoc.List && n.Kind != yamldoc.Map {
		return scalar(n), true
	}
	var parts []string
	add := func(key string, value *Node) bool {
		if value.Kind == yamldoc.Map && (key == "" || len(value.Entries) > 1) || r.comments[value] != "" {
			return false
		}
		text, ok := r.flow(value, room)
		parts, room = append(parts, key+text), room-len(key+text)-len(", ")
		return ok && room >= 0
	}
	for _, item := range n.Items {
		if !add("", item) {
			return "", false
		}
	}
	for _, entry := range n.Entries {
		if !add(scalar(Text(entry.Key.Text))+": ", entry.Value) {
			return "", false
		}
	}
	if n.Kind == yamldoc.List {
		return "[" + strings.Join(parts, ", ") + "]", true
	}
	return "{" + strings.Join(parts, ", ") + "}", true
}

var (
	plainWord = regexp.MustCompile(`^([\pL\pN_]|[-+.]\d)([\pL\pN_ .%/()+;'-]*[\pL\pN_.%/)'])?$`)
	// otherType matches what YAML 1.1 or 1.2 might not read as a string.
	otherType = regexp.MustCompile(`^[^\pL_]|^(?i:y|n|yes|no|on|off|true|false|null)$`)
	duration  = regexp.MustCompile(`^[1-9]\d*[smhdw%]$`)
)

func scalar(n *Node) string {
	switch {
	case n.Kind == yamldoc.Null && n.Text == "":
		return "null"
	case n.Kind == yamldoc.Null, duration.MatchString(n.Text):
		return n.Text
	case plainWord.MatchString(n.Text) && (!n.Quoted || !otherType.MatchString(n.Text)):
		return n.Text
	}
	return strconv.Quote(n.Text) // Go's escapes are all YAML's too
}
