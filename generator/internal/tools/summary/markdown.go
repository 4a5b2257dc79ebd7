package summary

import (
	"regexp"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// A contract's text reaches the page only through these functions. They put it in
// code spans rather than escaping it, because code hosts turn even escaped text
// into mentions, issue links and emoji.

var (
	// token is a quoted string or a word, then the punctuation and space after it.
	token     = regexp.MustCompile(`("(?:[^"\\]|\\.)*"\S*?|\S+?)([,;:.]?(?:\s+|$))`)
	plainWord = regexp.MustCompile(`^[\p{L}\p{N}]+(?:'s)?$`)
	backticks = regexp.MustCompile("`+")
)

// longestCode keeps one long value from using up the page.
const longestCode = 300

// prose shows a sentence, with all but its plain words as code.
func prose(sentence string) string {
	var out, pending strings.Builder
	gap := ""
	flush := func() {
		if pending.Len() > 0 {
			out.WriteString(code(pending.String()) + gap)
			pending.Reset()
		}
	}
	for _, match := range token.FindAllStringSubmatch(oneLine(sentence), -1) {
		if plainWord.MatchString(match[1]) {
			flush()
			out.WriteString(match[0])
			continue
		}
		if pending.Len() > 0 {
			pending.WriteString(gap)
		}
		pending.WriteString(match[1])
		gap = match[2]
	}
	flush()
	return out.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(diag.Printable(text)), " ") }

func code(text string) string {
	text = diag.Shorten(oneLine(text), longestCode)
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " "
	}
	delimiter := fence(text, 1)
	return delimiter + text + delimiter
}

// cell is code in a table, where a bar would end it however it is quoted.
func cell(text string) string { return code(strings.ReplaceAll(text, "|", `\x7c`)) }

func codeBlock(language, text string) string {
	delimiter := fence(text, 3)
	return delimiter + language + "\n" + strings.TrimSuffix(diag.Printable(text), "\n") + "\n" + delimiter + "\n"
}

// fence returns more backticks than the text has in a row.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
