package yamldoc

import (
	"strconv"
	"strings"
)

// Comments are written after the value that they belong to.
type Comments map[*Node]string

// flowWidth is the longest list or map that is written on one line.
const flowWidth = 88

// Layout writes a map for people to edit. Write could, but yaml.v3 puts no blank lines
// between sections, and it misplaces comments around flow collections.
func Layout(root *Node, comments Comments) string {
	l := layout{comments: comments}
	wasBlock := false
	for i, entry := range root.Entries {
		_, isFlow := l.flow(entry.Value, flowWidth)
		if i > 0 && (wasBlock || !isFlow) {
			l.out.WriteString("\n")
		}
		l.entry(entry, "", "")
		wasBlock = !isFlow
	}
	return l.out.String()
}

// Flow returns a value on one line, if Layout would write it so.
func Flow(n *Node) (string, bool) { return (&layout{}).flow(n, flowWidth) }

type layout struct {
	out      strings.Builder
	comments Comments
}

func (l *layout) entry(entry Entry, lead, indent string) {
	start := lead + keyText(entry) + ":"
	if text, ok := l.flow(entry.Value, flowWidth-len(start)); ok {
		l.line(start+" "+text, entry.Value)
		return
	}
	l.line(start, entry.Value)
	l.block(entry.Value, indent+"  ", indent+"  ")
}

// block writes a collection whose first line starts with lead.
func (l *layout) block(n *Node, lead, indent string) {
	for _, entry := range n.Entries {
		l.entry(entry, lead, indent)
		lead = indent
	}
	for _, item := range n.Items {
		if text, ok := l.flow(item, flowWidth-len(lead)); ok {
			l.line(lead+"- "+text, item)
		} else {
			if l.comments[item] != "" {
				l.line(indent[1:], item)
			}
			l.block(item, lead+"- ", indent+"  ")
		}
		lead = indent
	}
}

func (l *layout) line(text string, n *Node) {
	if comment := l.comments[n]; comment != "" {
		text += " # " + strings.Join(strings.FieldsFunc(comment, func(c rune) bool { return c == ' ' || !strconv.IsPrint(c) }), " ")
	}
	l.out.WriteString(text + "\n")
}

// flow writes a value on one line, unless it is a collection that is too long,
// holds maps, or holds a comment.
func (l *layout) flow(n *Node, room int) (string, bool) {
	if n.Kind != List && n.Kind != Map {
		return scalarText(n), true
	}
	var parts []string
	add := func(key string, value *Node) bool {
		if value.Kind == Map && (key == "" || len(value.Entries) > 1) || l.comments[value] != "" {
			return false
		}
		text, ok := l.flow(value, room)
		parts, room = append(parts, key+text), room-len(key+text)-len(", ")
		return ok && room >= 0
	}
	for _, item := range n.Items {
		if !add("", item) {
			return "", false
		}
	}
	for _, entry := range n.Entries {
		if !add(keyText(entry)+": ", entry.Value) {
			return "", false
		}
	}
	if n.Kind == List {
		return "[" + strings.Join(parts, ", ") + "]", true
	}
	return "{" + strings.Join(parts, ", ") + "}", true
}

func scalarText(n *Node) string {
	switch {
	case n.Kind == Null && n.Text == "":
		return "null"
	case n.Kind == Null, duration.MatchString(n.Text):
		return n.Text
	}
	return spelled(n.Text, n.Quoted, plainInFlow)
}

func keyText(entry Entry) string {
	return scalarText(&Node{Kind: Scalar, Text: entry.Key.Text, Quoted: true})
}
