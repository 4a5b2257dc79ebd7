package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	rawStart = regexp.MustCompile(`^\{%[-+]?\s*raw\s*-?%\}`)
	rawEnd   = regexp.MustCompile(`\{%[-+]?\s*endraw`)
)

// prepare rewrites a file into the form that gonja's lexer reads correctly,
// line for line. Each {{ x }} becomes {% print x %}, so that every expression
// reaches this package's grammar; a line break in a tag gets spaces around it;
// and a string literal becomes its index in c.literals, as the lexer misreads
// backslashes.
func (c *compiler) prepare(source string) string {
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	out := make([]byte, 0, len(source)+len(source)/4)
	for {
		start := strings.IndexByte(source, '{')
		if start < 0 || start == len(source)-1 {
			return string(append(out, source...))
		}
		out = append(out, source[:start]...)
		c.at.Line += strings.Count(source[:start], "\n")
		source = source[start:]

		length := verbatimLength(source)
		if length > 0 {
			out = append(out, source[:length]...)
		} else {
			out, length = c.prepareTag(out, source)
		}
		c.at.Line += strings.Count(source[:length], "\n")
		source = source[length:]
	}
}

// verbatimLength measures the comment, raw block or lone brace that source
// starts with. It is zero for a tag.
func verbatimLength(source string) int {
	switch source[1] {
	case '{':
		return 0
	case '#':
		end := strings.Index(source[2:], "#}")
		if end < 0 {
			fail("this comment is never closed")
		}
		return end + len("{##}")
	case '%':
		if !strings.HasPrefix(strings.TrimLeft(source[2:], "-+ \t\n"), "raw") || !rawStart.MatchString(source) {
			return 0
		}
		end := rawEnd.FindStringIndex(source)
		if end == nil {
			fail("this raw block is never closed")
		}
		return end[0]
	}
	return 1
}

// prepareTag appends the tag that source starts with, and returns its length.
func (c *compiler) prepareTag(out []byte, source string) ([]byte, int) {
	out = append(out, "{%"...)
	i := 2
	if i < len(source) && (source[i] == '-' || source[i] == '+') {
		out = append(out, source[i])
		i++
	}
	closer := "%}"
	if source[1] == '{' {
		closer = "}}"
		out = append(out, " print "...)
	}
	// The lexer wants the tag's name on the first line, so breaks wait for it.
	rest := strings.TrimLeft(source[i:], " \t\n")
	name := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz"))]
	if closer == "%}" {
		skipped := source[i : len(source)-len(rest)]
		out = append(append(out, name...), strings.Repeat(" \n ", strings.Count(skipped, "\n"))...)
		i += len(skipped) + len(name)
	}
	for braces := 0; i < len(source); i++ {
		switch char := source[i]; {
		case braces == 0 && strings.HasPrefix(source[i:], closer):
			return append(out, "%}"...), i + 2
		case char == '\'' || char == '"':
			text, length := stringLiteral(source[i:])
			out = append(strconv.AppendInt(append(out, '\''), int64(len(c.literals)), 10), '\'')
			out = append(out, strings.Repeat(" \n ", strings.Count(source[i:i+length], "\n"))...)
			c.literals = append(c.literals, text)
			i += length - 1
		case char == '\n':
			out = append(out, " \n "...)
		case char >= utf8.RuneSelf || char < ' ' && char != '\t' || strings.IndexByte("#$&;?@\\^`", char) >= 0:
			unexpected, _ := utf8.DecodeRuneInString(source[i:])
			fail("unexpected %q in a tag", unexpected)
		default:
			braces += strings.Count(source[i:i+1], "{") - strings.Count(source[i:i+1], "}")
			out = append(out, char)
		}
	}
	fail("this tag is never closed with %s", closer)
	return nil, 0
}

// stringLiteral decodes the literal that source starts with, by Python's rules.
func stringLiteral(source string) (text string, length int) {
	var out []byte
	for i := 1; i < len(source); i++ {
		switch source[i] {
		case source[0]:
			return string(out), i + 1
		case '\\':
			decoded, used := escape(source[i+1:])
			out = append(out, decoded...)
			i += used
		default:
			out = append(out, source[i])
		}
	}
	fail("this string is never closed")
	return "", 0
}

// escape decodes what follows a backslash, and says how much of it that took.
func escape(rest string) (text string, used int) {
	if rest == "" {
		return "", 0
	}
	if at := strings.IndexByte(`\'"abfnrtv`, rest[0]); at >= 0 {
		return "\\'\"\a\b\f\n\r\t\v"[at : at+1], 1
	}
	if at := strings.IndexByte("xuU", rest[0]); at >= 0 {
		used = 1 + 2<<at
		code, err := strconv.ParseUint(rest[1:min(used, len(rest))], 16, 31)
		if err != nil || !utf8.ValidRune(rune(code)) {
			fail("a string has a malformed \\%c escape", rest[0])
		}
		return string(rune(code)), used
	}
	var code rune
	for ; used < min(3, len(rest)) && rest[used] >= '0' && rest[used] <= '7'; used++ {
		code = code*8 + rune(rest[used]-'0')
	}
	switch {
	case used > 0:
		return string(code), used
	case rest[0] == '\n':
		return "", 1
	case rest[0] == 'N' || rest[0] >= utf8.RuneSelf:
		fail("a backslash before N or a non-ASCII character is not supported")
	}
	return `\`, 0
}
