package draft

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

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
