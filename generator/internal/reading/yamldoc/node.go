// Package yamldoc reads YAML strictly, and writes it. Scalars keep the text that was
// typed, every value knows its position, and anchors expand under a budget.
package yamldoc

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// Kind is the shape of a Node.
type Kind int

// The shapes. Null is an unquoted null, Null, NULL or ~, or nothing at all.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a YAML value with its aliases and merges resolved. Nodes may be
// shared, so they are never changed. A nil Node is an absent value.
type Node struct {
	Kind    Kind
	Text    string // of a Scalar or a Null, as typed
	Quoted  bool   // a Scalar that is text whatever it looks like
	Items   []*Node
	Entries []Entry // in the order written, without duplicates
	Pos     diag.Pos
	Line    string // the source line at Pos
}

// Entry is one key of a Map.
type Entry struct{ Key, Value *Node }

// Get returns the value at a path of keys, or nil.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.entry(key).Value
	}
	return n
}

// Key returns the node of a map's key itself, or nil.
func (n *Node) Key(key string) *Node { return n.entry(key).Key }

func (n *Node) entry(key string) Entry {
	if n != nil {
		for _, entry := range n.Entries {
			if entry.Key.Text == key {
				return entry
			}
		}
	}
	return Entry{}
}

// Is reports whether the node is present and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Size estimates the value's bytes with every alias written out.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	size := len(n.Text) + bytesPerNode
	for _, item := range n.Items {
		size += item.Size()
	}
	for _, entry := range n.Entries {
		size += entry.Key.Size() + entry.Value.Size()
	}
	return size
}

// Only forms that print back as they were typed are numbers: not 010 or 1.10.
var (
	plainInteger = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)
	plainFloat   = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,8})\.(0|[0-9]{0,5}[1-9])$`)
)

// Plain returns the value as nil, bool, int, float64, string, []any or
// map[string]any.
func (n *Node) Plain() any {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Plain()
		}
		return items
	case n.Kind == Map:
		entries := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			entries[entry.Key.Text] = entry.Value.Plain()
		}
		return entries
	case n.Quoted:
		return n.Text
	}
	if value, ok := parseBool(n.Text); ok {
		return value
	}
	if value, err := strconv.Atoi(n.Text); err == nil && plainInteger.MatchString(n.Text) {
		return value
	}
	if value, err := strconv.ParseFloat(n.Text, 64); err == nil && plainFloat.MatchString(n.Text) {
		return value
	}
	return n.Text
}

func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE":
		return true, true
	case "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

// Merge lays own over defaults. Maps merge key by key, anything else replaces
// the default, and a written null removes it.
func Merge(defaults, own *Node) *Node {
	if own == nil || defaults.Is(Map) && own.Kind == Null && own.Text == "" {
		return defaults
	}
	if !defaults.Is(Map) || own.Kind != Map {
		return own
	}
	merged := *own
	merged.Entries = nil
	for _, entry := range own.Entries {
		inherited := defaults.Get(entry.Key.Text)
		if inherited != nil && entry.Value.Kind == Null && entry.Value.Text != "" {
			continue
		}
		merged.Entries = append(merged.Entries, Entry{entry.Key, Merge(inherited, entry.Value)})
	}
	inherited := slices.DeleteFunc(slices.Clone(defaults.Entries), func(entry Entry) bool {
		return own.Key(entry.Key.Text) != nil
	})
	merged.Entries = append(merged.Entries, inherited...)
	return &merged
}
