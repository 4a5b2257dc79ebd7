package golden

import "strings"

// tidy writes a statement without the trailing spaces and the runs of blank
// lines that Jinja leaves. No literal spans lines, so it cannot change one.
func tidy(out *strings.Builder, statement string) {
	blank := false
	for line := range strings.Lines(strings.TrimSpace(statement)) {
		if line = strings.TrimRight(line, " \t\n"); line == "" {
			blank = true
			continue
		}
		if blank {
			out.WriteString("\n")
		}
		out.WriteString(line + "\n")
		blank = false
	}
	out.WriteString(";\n")
}
