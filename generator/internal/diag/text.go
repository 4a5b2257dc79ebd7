package diag

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// The terminal's styles.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

const shownColumns = 160 // of a source line

type palette bool

func (coloured palette) paint(style, text string) string {
	if !coloured || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// Text formats the diagnostics for a person, with colour or without.
func (l List) Text(colour bool) string {
	var text strings.Builder
	colours := palette(colour)
	for _, d := range l {
		if d.Pos.File != "" {
			text.WriteString(colours.paint(bold, oneLine(d.Pos.String())+":") + " ")
		}
		style := map[Severity]string{Error: red, Warning: yellow, Notice: cyan}[d.Severity]
		fmt.Fprintf(&text, "%s %s", colours.paint(style, string(d.Severity)+":"), oneLine(d.Message))
		if d.Rule != "" {
			fmt.Fprintf(&text, " [%s]", d.Rule)
		}
		text.WriteString("\n" + d.excerpt(colours))
		if d.Hint != "" {
			fmt.Fprintf(&text, "  %s %s\n", colours.paint(cyan, "hint:"), oneLine(d.Hint))
		}
		text.WriteString(colours.detail(d.Detail))
	}
	return text.String()
}

// excerpt shows the source line, or the part of it around the column.
func (d Diagnostic) excerpt(colours palette) string {
	if strings.TrimSpace(d.Source) == "" {
		return ""
	}
	line := []rune(oneLine(strings.ReplaceAll(d.Source, "\t", " ")))
	column := min(max(d.Pos.Col-1, 0), len(line))
	if cut := column - shownColumns/2; len(line) > shownColumns && cut > 0 {
		line, column = append([]rune("…"), line[cut:]...), column-cut+1
	}
	if len(line) > shownColumns {
		line = append(line[:shownColumns], '…')
	}
	text := fmt.Sprintf("%5d | %s\n", d.Pos.Line, string(line))
	if d.Pos.Col == 0 {
		return text
	}
	cells := column
	for _, char := range line[:column] {
		if kind := width.LookupRune(char).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells++
		}
	}
	return text + "      | " + strings.Repeat(" ", cells) + colours.paint(green, "^") + "\n"
}

func (coloured palette) detail(detail string) string {
	var text strings.Builder
	styles := map[byte]string{}
	if strings.HasPrefix(detail, "--- ") {
		styles = map[byte]string{'-': red, '+': green, '@': cyan}
	}
	for line := range strings.Lines(Printable(detail)) {
		text.WriteString(coloured.paint(styles[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}

// Printable replaces the control characters with which a file's text could
// steer a terminal. Tabs and line feeds stay.
func Printable(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) && char != '\n' && char != '\t' {
			return unicode.ReplacementChar
		}
		return char
	}, text)
}

func oneLine(text string) string { return strings.ReplaceAll(Printable(text), "\n", " ") }
