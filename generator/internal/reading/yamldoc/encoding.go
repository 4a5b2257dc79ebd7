package yamldoc

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns a file's text with LF line ends. It reads UTF-8, with or
// without a byte order mark, and UTF-16 with one.
func Decode(file string, data []byte) (string, diag.List) {
	const saveAsUTF8 = "save the file as UTF-8"
	refuse := func(line int, rule, message, hint string) (string, diag.List) {
		return "", diag.List{{Pos: diag.Pos{File: file, Line: line}, Severity: diag.Error, Rule: rule, Message: message, Hint: hint}}
	}
	if len(data) > MaxFileBytes {
		return refuse(1, "limit", fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileBytes>>20), "")
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		decoded, err := utf.UTF16(utf.LittleEndian, utf.ExpectBOM).NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return refuse(1, "encoding", "the file starts as UTF-16 but is damaged", saveAsUTF8)
		}
		data = decoded
	}
	text := lineEnds.Replace(strings.TrimLeft(string(data), "\ufeff"))
	line := 1
	for i, char := range text {
		switch {
		case char == '\n':
			line++
		case char == 0:
			return refuse(line, "encoding", "the file holds NUL bytes: it is binary, UTF-32, or UTF-16 with no byte order mark", saveAsUTF8)
		case char == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return refuse(line, "encoding", "the file is not UTF-8", saveAsUTF8)
		case char != '\t' && unicode.IsControl(char), char == '\u2028', char == '\u2029':
			// YAML either refuses these with no position, or takes them for line ends.
			return refuse(line, "encoding", fmt.Sprintf("the line holds the control character %U", char),
				fmt.Sprintf(`remove it, or write it as \u%04x within double quotes`, char))
		}
	}
	return text, nil
}
