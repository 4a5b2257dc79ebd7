package yamldoc

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestValues(t *testing.T) {
	root, problems := Parse("f.yml", []byte(`
first: &first {a: 1, b: 1}
second: &second {b: 2, c: 2}
merged: {a: 0, <<: [*first, *second]}
scalars: [NO, 010, 1.10, 1.5, -3, 0x1f, 1e3, 2026-05-01, "7", !!str 8, True, ~, NULL, 99999999999999999999]
`))
	if problems != nil {
		t.Fatal(problems)
	}
	want := []any{
		map[string]any{"a": 0, "b": 1, "c": 2},
		[]any{"NO", "010", "1.10", 1.5, -3, "0x1f", "1e3", "2026-05-01", "7", "8", true, nil, nil, "99999999999999999999"},
	}
	if diff := cmp.Diff(want, []any{root.Get("merged").Plain(), root.Get("scalars").Plain()}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func aliasChain() string {
	text := "a0: &a0 [x]\n"
	for i := 1; i < 70; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	return text
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"second document", "a: 1\n---\nb: 2\n", 2, "second YAML document"},
		{"duplicate key", "a: 1\nb: 2\na: 3\n", 3, "the one on line 1"},
		{"tab", "a:\n  b: 1\n\tc: 2\n", 3, "not tabs"},
		{"no-break space", "a: 1\nb:\u00a02\nc: 3\n", 2, "U+00A0"},
		{"full-width colon", "a\uff1a1\nb: 2\n", 1, "U+FF1A"},
		{"fence", "```yaml\na: 1\n```\n", 1, "Markdown fence"},
		{"open list", "a: 1\nb: [1, 2\nc: 3\n", 2, "not valid YAML"},
		{"colon in text", "a: 1\nb: one: two\n", 2, "quote text"},
		{"unknown alias", "a: 1\nb: *c\n", 2, "unknown anchor"},
		{"cycle", "a: 1\nb: &b [*b]\n", 2, "inside its own anchor"},
		{"merge of text", "a: 1\n<<: b\n", 2, "takes a map"},
		{"Jinja", "a: {{ b }}\n", 1, "starts with {{"},
		{"tag", "a: !include b.yml\n", 1, "YAML tag"},
		{"lone tag", "a: yes! no\nb: {é: ! c}\n", 2, "does not negate"},
		{"Shift_JIS", "a: 1\nb: \x93\xfa\x96\x7b\x8c\xea\n", 2, "not UTF-8"},
		{"Windows-1252", "a: 1\nb: caf\xe9\n", 2, "not UTF-8"},
		{"UTF-16 with no mark", "a\x00:\x00 \x001\x00", 1, "no byte order mark"},
		{"cut UTF-16", "\xff\xfea\x00:", 1, "damaged"},
		{"escape character", "a: 1\nb: \x1b[0m\n", 2, "U+001B"},
		{"large file", strings.Repeat("# \n", MaxFileBytes/3+1), 1, "limit of 1 MiB"},
		{"long line", "a: 1\nb: " + strings.Repeat("x", MaxLineBytes), 2, "limit of 256 KiB"},
		{"deep", strings.Repeat("[", 65) + strings.Repeat("]", 65), 1, "limit of 64 levels"},
		{"very deep", strings.Repeat("[", 200000), 1, "limit of 64 levels"},
		{"deep through aliases", aliasChain(), 63, "limit of 64 levels"},
		{"alias bomb", aliasBomb(), 19, "limit of 16 MiB"},
	} {
		_, problems := Parse("f.yml", []byte(c.text))
		if len(problems) != 1 || problems[0].Pos.Line != c.line || !strings.Contains(problems[0].Message+problems[0].Hint, c.want) {
			t.Errorf("%s: want %q on line %d, got:\n%s", c.name, c.want, c.line, problems.Text(false))
		}
	}
	if _, problems := Parse("f.yml", []byte(strings.Repeat("[", 64)+strings.Repeat("]", 64))); problems != nil {
		t.Errorf("at the limit of depth: %v", problems)
	}
}

// Everything allocated, freed or not, must fit well under a cap of 1 GB.
func TestTheDensestFileFitsInMemory(t *testing.T) {
	line := strings.Repeat("a,", 500) + "\n"
	dense := "{" + strings.Repeat(line, (MaxFileBytes-2)/len(line)) + "}"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, problems := Parse("f.yml", []byte(dense))
	runtime.ReadMemStats(&after)
	if len(problems) == 0 || len(problems) > maxErrors+1 {
		t.Errorf("%d errors", len(problems))
	}
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 600 {
		t.Errorf("allocated %d MiB", allocated)
	}
}

func TestReadFileStopsAtTheLimit(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "huge.yml")
	if err := os.WriteFile(file, make([]byte, 2*MaxFileBytes), 0o666); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(file); err != nil || len(data) != MaxFileBytes+1 {
		t.Errorf("read %d bytes: %v", len(data), err)
	}
	if _, err := ReadFile(dir); err == nil || !strings.Contains(err.Error(), dir+": not a regular file") {
		t.Errorf("reading a folder: %v", err)
	}
}
