package yamldoc

import (
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

// FuzzLayout checks that any text, as a key, a value or a comment, stays text.
func FuzzLayout(f *testing.F) {
	for _, text := range []string{"", "no", "010", "1e3", "2026-05-01", "a: b", "a #b", "- a", "<<", "~", "a\nb: c", "\u2028\u0085", "'", " a", "1d", "_1", "{{ a }}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 100 {
			return
		}
		scalar := func() *Node { return &Node{Kind: Scalar, Text: text, Quoted: true} }
		keyed := func(value *Node) *Node { return &Node{Kind: Map, Entries: []Entry{{scalar(), value}}} }
		value := scalar()
		rendered := Layout(keyed(&Node{Kind: List, Items: []*Node{keyed(scalar()), value}}), Comments{value: "about " + text})
		var got any
		if err := yaml.Unmarshal([]byte(rendered), &got); err != nil {
			t.Fatal(err, rendered)
		}
		if diff := cmp.Diff(map[string]any{text: []any{map[string]any{text: text}, text}}, got); diff != "" {
			t.Error(diff, rendered)
		}
	})
}
