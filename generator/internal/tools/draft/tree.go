package draft

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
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
