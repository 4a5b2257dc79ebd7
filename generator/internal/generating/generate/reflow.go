package generate

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const lineWidth = 80

var (
	loneItem  = regexp.MustCompile(`(?m)^( *select(?: distinct)?)\n +(.*[^,\n])\n( *from )`)
	macroCall = regexp.MustCompile(`^(.*?\{\{ )(tidemark_\w+\(.*?\))( \}\}.*)$`)
)

func tooLong(line string) bool { return utf8.RuneCountInString(line) > lineWidth }

// reflow makes the two changes of layout that sqlfluff asks for and that depend
// on a finished line: a lone item stays beside its select, and a long macro call
// breaks. A contract's text never has "{{ " or a line break, so it is safe.
func reflow(sql string) string {
	sql = loneItem.ReplaceAllStringFunc(sql, func(found string) string {
		joined := loneItem.ReplaceAllString(found, "$1 $2\n$3")
		if first, _, _ := strings.Cut(joined, "\n"); tooLong(first) {
			return found
		}
		return joined
	})
	lines := strings.Split(sql, "\n")
	for i, line := range lines {
		if !tooLong(line) {
			continue
		}
		if parts := macroCall.FindStringSubmatch(line); parts != nil {
			margin := line[:len(line)-len(strings.TrimLeft(line, " "))]
			lines[i] = parts[1] + brokenCall(parts[2], margin) + parts[3]
		}
	}
	return strings.Join(lines, "\n")
}

// brokenCall gives the arguments of a Jinja call a line, or one each.
func brokenCall(call, margin string) string {
	name, rest, _ := strings.Cut(call, "(")
	arguments, isCall := splitArguments(rest)
	if !isCall || !strings.HasPrefix(name, "tidemark_") {
		return call
	}
	inner := margin + "    "
	body := inner + strings.Join(arguments, ", ")
	if tooLong(body) {
		body = strings.Join(mapped(arguments, func(argument string) string {
			if tooLong(inner + argument + ",") {
				argument = brokenCall(argument, inner)
			}
			return inner + argument
		}), ",\n")
	}
	return name + "(\n" + body + "\n" + margin + ")"
}

// splitArguments takes what follows a call's opening bracket. It reports false
// if anything follows the closing one. jinjaString never escapes a quote as \'.
func splitArguments(text string) (arguments []string, isCall bool) {
	depth, start, quote := 0, 0, rune(0)
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"':
			quote = r
		case r == '(' || r == '[':
			depth++
		case depth > 0 && (r == ')' || r == ']'):
			depth--
		case depth == 0 && r == ',':
			arguments, start = append(arguments, strings.TrimSpace(text[start:i])), i+1
		case r == ')':
			return append(arguments, strings.TrimSpace(text[start:i])), i == len(text)-1
		}
	}
	return nil, false
}
