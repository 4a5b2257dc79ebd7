package yamldoc

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAQuestionMarkInAFlowValueIsText(t *testing.T) {
	text := []byte("a: {url: https://x.example/?p=2, ask: really??, why: is it ?}\nb: ['c?', d?]\n? e\n: f\n")
	want := map[string]any{"a": map[string]any{"url": "https://x.example/?p=2", "ask": "really??", "why": "is it ?"}, "b": []any{"c?", "d?"}, "e": "f"}
	var lenient map[string]any
	if err := Unmarshal(text, &lenient); err != nil || !cmp.Equal(want, lenient) {
		t.Errorf("Unmarshal: %v, %v", lenient, err)
	}
	if root, problems := Parse("f.yml", text); problems != nil || !cmp.Equal(any(want), root.Plain()) {
		t.Errorf("Parse: %v, %v", root.Plain(), problems)
	}
	if err := Unmarshal([]byte("a: {b?: ["), &lenient); err == nil {
		t.Error("broken YAML was read")
	}
}
