package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

type tokenKind int

const (
	endOfTag tokenKind = iota
	nameToken
	stringToken
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string // of a string literal: its value, without quotes or escapes
	line int
}

// segment is literal text and the tag that follows it. The tokens end with an
// endOfTag, and {{ x }} has those of {% print x %}. Text that is followed by a
// comment, a raw block or the end of the file has none.
type segment struct {
	text   string
	tokens []token
}

var (
	rawStart = regexp.MustCompile(`^\s*raw\s*-?%\}`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	number   = regexp.MustCompile(`^\d+(?:_\d+)*(?:\.\d+(?:_\d+)*)?(?:[eE][-+]?\d+)?`)
)

// lexer splits a file into segments, and applies Jinja's whitespace control.
type lexer struct {
	rest     string
	at       *diag.Pos // of the start of rest, so that an error has its line
	segments []segment
}

func lex(source string, at *diag.Pos) []segment {
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	l := &lexer{rest: strings.TrimSuffix(source, "\n"), at: at}
	for l.rest != "" {
		l.segment()
	}
	return l.segments
}

func (l *lexer) take(length int) (text string) {
	text, l.rest = l.rest[:length], l.rest[length:]
	l.at.Line += strings.Count(text, "\n")
	return text
}

func (l *lexer) accept(prefix string) bool {
	found := strings.HasPrefix(l.rest, prefix)
	if found {
		l.take(len(prefix))
	}
	return found
}

func (l *lexer) skipSpace() { l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isSpace))) }

func (l *lexer) segment() {
	start := 0
	for start < len(l.rest)-1 && (l.rest[start] != '{' || strings.IndexByte("{%#", l.rest[start+1]) < 0) {
		start++
	}
	if start == len(l.rest)-1 {
		l.segments = append(l.segments, segment{text: l.take(len(l.rest))})
		return
	}
	text, opener := l.take(start), l.take(2)
	if !l.accept("+") && l.accept("-") {
		text = strings.TrimRightFunc(text, isSpace)
	}
	var tokens []token
	switch {
	case opener == "{{":
		tokens = l.tag("}}", []token{{nameToken, "print", l.at.Line}})
	case opener == "{#":
		l.comment()
	case rawStart.MatchString(l.rest):
		text += l.raw()
	default:
		tokens = l.tag("%}", nil)
	}
	l.segments = append(l.segments, segment{text, tokens})
}

func (l *lexer) comment() {
	end := strings.Index(l.rest, "#}")
	if end < 0 {
		fail("this comment is never closed")
	}
	if strings.HasSuffix(l.take(end+len("#}")), "-#}") {
		l.skipSpace()
	}
}

func (l *lexer) raw() string {
	end := rawEnd.FindStringSubmatch(l.rest)
	if end == nil {
		fail("this raw block is never closed")
	}
	if strings.HasSuffix(l.take(len(rawStart.FindString(l.rest))), "-%}") {
		l.skipSpace()
	}
	text := l.take(strings.Index(l.rest, end[0]))
	if end[1] == "-" {
		text = strings.TrimRightFunc(text, isSpace)
	}
	if l.take(len(end[0])); end[2] == "-" {
		l.skipSpace()
	}
	return text
}

// tag reads tokens up to the closer. Inside a dictionary, }} closes nothing.
func (l *lexer) tag(closer string, tokens []token) []token {
	opened, braces := l.at.Line, 0
	for l.skipSpace(); l.rest != ""; l.skipSpace() {
		if line := l.at.Line; braces <= 0 && l.closes(closer) {
			return append(tokens, token{line: line})
		}
		next := l.token()
		if next.is("{") {
			braces++
		} else if next.is("}") {
			braces--
		}
		tokens = append(tokens, next)
	}
	l.at.Line = opened
	fail("this tag is never closed with %s", closer)
	return nil
}

func (l *lexer) closes(closer string) bool {
	if l.accept("-" + closer) {
		l.skipSpace()
		return true
	}
	return l.accept(closer) || closer == "%}" && l.accept("+%}")
}

func (l *lexer) token() token {
	line := l.at.Line
	switch char := l.rest[0]; {
	case char == '\'' || char == '"':
		text, length := stringLiteral(l.rest)
		l.take(length)
		return token{stringToken, text, line}
	case char >= '0' && char <= '9':
		return token{numberToken, l.take(len(number.FindString(l.rest))), line}
	case isNamePart(rune(char)):
		return token{nameToken, l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isNamePart))), line}
	}
	switch pair := l.rest[:min(2, len(l.rest))]; pair {
	case "**", "//", "==", "!=", "<=", ">=":
		return token{symbolToken, l.take(2), line}
	}
	if char, _ := utf8.DecodeRuneInString(l.rest); !strings.ContainsRune("+-*/%~()[]{}<>=.,:|", char) {
		fail("unexpected %q in a tag", char)
	}
	return token{symbolToken, l.take(1), line}
}

func isNamePart(char rune) bool {
	return char == '_' || char >= 'a' && char <= 'z' || char >= 'A' && char <= 'Z' || char >= '0' && char <= '9'
}

// is says whether the token is the given word or symbol.
func (t token) is(text string) bool { return t.text == text && t.kind != stringToken }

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
