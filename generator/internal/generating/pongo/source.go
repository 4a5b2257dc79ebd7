package pongo

import (
	"regexp"
	"slices"
	"strings"
)

// source is a template in pongo2's own delimiters, on its original lines.
type source struct {
	text string
	tags []tag
}

// tag is what stands between a pair of delimiters. << x >> is the tag "print x".
type tag struct {
	file            string
	line            int
	name, arguments string
}

func (s source) definesMacros() bool {
	return slices.ContainsFunc(s.tags, func(t tag) bool { return t.name == "macro" })
}

// delimited needs a space inside each delimiter, since SQL has >> and ->> of its own.
var delimited = regexp.MustCompile(`<([<%#])(-?) (.*?) (-?)[>%#]>`)

const (
	openBrace = "{% templatetag openbrace %}"
	// silentBreak prints nothing, but pongo2 counts its line.
	silentBreak = "{% comment %}\n{% endcomment %}"
)

// translate hides dbt's Jinja from pongo2, and drops each line that holds only a tag
// or a comment. pongo2's TrimBlocks would, but it changes the template as it renders.
func translate(file, text string) source {
	var out strings.Builder
	var s source
	number := 0
	for line := range strings.Lines(text) {
		number++
		margin := line[:len(line)-len(strings.TrimLeft(line, " "))]
		copied := 0
		for _, at := range delimited.FindAllStringSubmatchIndex(line, -1) {
			group := func(n int) string { return line[at[2*n]:at[2*n+1]] }
			kind, trimBefore, inside, trimAfter := group(1), group(2), group(3), group(4)
			isAlone := kind != "<" && trimBefore+trimAfter == "" && margin+group(0)+"\n" == line
			if !isAlone {
				out.WriteString(strings.ReplaceAll(line[copied:at[0]], "{", openBrace))
			}
			copied = at[1]
			switch kind {
			case "<":
				s.tags = append(s.tags, tag{file, number, "print", inside})
				out.WriteString("{%" + trimBefore + ` print "` + margin + `", ` + inside + " " + trimAfter + "%}")
			case "%":
				name, arguments, _ := strings.Cut(inside, " ")
				s.tags = append(s.tags, tag{file, number, name, arguments})
				out.WriteString("{%" + trimBefore + " " + inside + " " + trimAfter + "%}")
			}
			if isAlone {
				out.WriteString(silentBreak)
				copied = len(line)
			}
		}
		out.WriteString(strings.ReplaceAll(line[copied:], "{", openBrace))
	}
	if s.definesMacros() {
		out.WriteString("{{ " + shareFunction + "() }}")
	}
	s.text = out.String()
	return s
}
