package generate

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
)

// portablePattern rewrites a Go regular expression with only what RE2, Java,
// Postgres and Snowflake read alike. They disagree on \d, \w, the dot and
// flags, so those become explicit classes. The result must match a whole value,
// so the anchors at its ends go.
func portablePattern(pattern string) (string, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", err
	}
	return patternText(tree), nil
}

func patternText(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.Join(mapped(re.Rune, func(r rune) string {
			return patternRune(r, re.Flags&syntax.FoldCase != 0)
		}), "")
	case syntax.OpCharClass:
		return patternClass(re.Rune)
	case syntax.OpAnyCharNotNL:
		return "[^\n]"
	case syntax.OpAnyChar:
		return "([^\n]|\n)"
	case syntax.OpCapture:
		return patternText(re.Sub[0])
	case syntax.OpConcat:
		return strings.Join(mapped(re.Sub, patternText), "")
	case syntax.OpAlternate:
		return patternAlternatives(mapped(re.Sub, patternText))
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return patternRepeat(re)
	case syntax.OpNoMatch:
		return matchesNothing
	}
	return ""
}

// matchesNothing stands for a NUL too, which not every engine can spell.
const matchesNothing = "[^\x01-\U0010FFFF]"

// An empty alternative is not portable, so it makes the others optional.
func patternAlternatives(alternatives []string) string {
	var kept []string
	for _, alternative := range alternatives {
		if alternative != "" {
			kept = append(kept, alternative)
		}
	}
	switch {
	case len(kept) == 0:
		return ""
	case len(kept) < len(alternatives):
		return "(" + strings.Join(kept, "|") + ")?"
	}
	return "(" + strings.Join(kept, "|") + ")"
}

func patternRepeat(re *syntax.Regexp) string {
	sub := re.Sub[0]
	text := patternText(sub)
	if text == "" {
		return ""
	}
	if sub.Op != syntax.OpCharClass && sub.Op != syntax.OpAnyCharNotNL && (sub.Op != syntax.OpLiteral || len(sub.Rune) > 1) {
		text = "(" + text + ")"
	}
	switch {
	case re.Op == syntax.OpStar:
		return text + "*"
	case re.Op == syntax.OpPlus:
		return text + "+"
	case re.Op == syntax.OpQuest:
		return text + "?"
	case re.Max == re.Min:
		return fmt.Sprintf("%s{%d}", text, re.Min)
	case re.Max < 0:
		return fmt.Sprintf("%s{%d,}", text, re.Min)
	}
	return fmt.Sprintf("%s{%d,%d}", text, re.Min, re.Max)
}

func patternRune(r rune, anyCase bool) string {
	if anyCase && unicode.SimpleFold(r) != r {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases += string(other)
		}
		return "[" + cases + "]"
	}
	if r == 0 {
		return matchesNothing
	}
	return escapedIf(r, `\.+*?()|[]{}^$`)
}

// A class that starts at NUL is written as the complement of the rest.
func patternClass(ranges []rune) string {
	open := "["
	if len(ranges) == 0 {
		return matchesNothing
	}
	if ranges[0] == 0 {
		open, ranges = "[^", complement(ranges)
		if len(ranges) == 0 {
			return "([^\n]|\n)"
		}
	}
	var b strings.Builder
	for i := 0; i < len(ranges); i += 2 {
		const special = `\[]^-&`
		low, high := ranges[i], ranges[i+1]
		// Surrogates are no characters, and cannot be written.
		if low >= 0xD800 && low <= 0xDFFF {
			low = 0xE000
		}
		if high >= 0xD800 && high <= 0xDFFF {
			high = 0xD7FF
		}
		if low <= high {
			b.WriteString(escapedIf(low, special))
		}
		if low < high {
			b.WriteString("-" + escapedIf(high, special))
		}
	}
	return open + b.String() + "]"
}

func complement(ranges []rune) []rune {
	var gaps []rune
	for i := 1; i < len(ranges); i += 2 {
		if i+1 < len(ranges) {
			gaps = append(gaps, ranges[i]+1, ranges[i+1]-1)
		} else if ranges[i] < unicode.MaxRune {
			gaps = append(gaps, ranges[i]+1, unicode.MaxRune)
		}
	}
	return gaps
}

func escapedIf(r rune, special string) string {
	if strings.ContainsRune(special, r) {
		return `\` + string(r)
	}
	return string(r)
}
