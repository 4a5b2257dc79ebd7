package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// layout is one way to read a CSV file: a separator and a header line, which
// is zero if there is none.
type layout struct {
	separator byte
	line      int
	padded    bool
	score     int
}

type numberedRow struct {
	line  int
	cells []string
}

var (
	separatorLine = regexp.MustCompile(`^"?sep=([,;\t|])"?[\r\n]`)
	dataCell      = regexp.MustCompile(`^\s*[-+]?\d[-+\d.,:/TZ ]*(UTC)?$`)
)

func isEOF(err error) bool { return errors.Is(err, io.EOF) }

func openCSV(text *lines, c *contract.Contract) (decoder, error) {
	r, head := text.r, text.head()
	separators, firstLine := []byte(",;\t|"), 1
	if match := separatorLine.FindSubmatch(head); match != nil {
		separators, firstLine = match[1], 2
	}
	expected := expectedNames(c)
	var best layout
	for _, separator := range separators {
		rows, err := firstRows(text, head, separator)
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(row numberedRow) bool { return row.line < firstLine })
		found := headerByShape(rows)
		if c != nil {
			found = headerByNames(rows, expected)
		}
		if found.separator = separator; found.score > best.score {
			best = found
		}
	}
	if best.line == 0 {
		if c != nil {
			return nil, r.fail(1, "no header names a column of the contract "+c.Name,
				"put a line of column names, such as "+c.Time.Event.Name+", above the rows, and separate them with commas, semicolons or tabs")
		}
		return nil, r.fail(1, "the file has no header", "put a line with a name for every column above the rows")
	}
	for text.number < best.line-1 {
		line, err := text.next()
		if err != nil {
			return nil, err
		}
		if text.number >= firstLine && isFilled(strings.ReplaceAll(line, string(best.separator), "")) {
			r.note(diag.Notice, text.number, fmt.Sprintf("the header is on line %d, and the text above it was passed over", best.line), "")
		}
	}
	rows := &csvRows{text: text, separator: best.separator, padded: best.padded}
	header, line, err := rows.next()
	if err != nil {
		return nil, err
	}
	r.HeaderLine = line
	return &csvFile{rows: rows, header: header, doubted: make([]bool, len(header))}, r.nameColumns(header)
}

// firstRows reads the head with one separator, passing over what that cannot split.
func firstRows(text *lines, head []byte, separator byte) ([]numberedRow, error) {
	trial := &lines{r: text.r, in: bufio.NewReader(bytes.NewReader(head)), encoding: text.encoding}
	rows := csvRows{text: trial, separator: separator}
	var found []numberedRow
	for range headRecords {
		cells, line, err := rows.next()
		switch {
		case err == nil:
			found = append(found, numberedRow{line, cells})
		case isEOF(err):
			return found, nil
		case line == 0 && len(found) == 0:
			return nil, err // the text itself is unreadable, with any separator
		}
	}
	return found, nil
}

func (row numberedRow) layout(score int) layout {
	padded := len(row.cells) > 1 && !slices.ContainsFunc(row.cells[1:], func(cell string) bool {
		return cell != "" && cell[0] != ' '
	})
	return layout{line: row.line, score: score, padded: padded && isFilled(row.cells[1])}
}

// headerByNames finds the first row with the most names that a contract knows.
func headerByNames(rows []numberedRow, expected map[string]bool) layout {
	var best layout
	for _, row := range rows {
		matched := map[string]bool{}
		for _, cell := range row.cells {
			if name := Fold(cell); expected[name] {
				matched[name] = true
			}
		}
		if len(matched) > best.score {
			best = row.layout(len(matched))
		}
	}
	return best
}

// headerByShape finds the first row that is as full as any, provided that it
// holds names and not data. Its score rises with the cells that it explains.
func headerByShape(rows []numberedRow) layout {
	widths := map[int]int{}
	usual := 0
	for _, row := range rows {
		width := len(row.cells)
		if widths[width]++; widths[width]*width > widths[usual]*usual {
			usual = width
		}
	}
	fullest := 0
	for _, row := range rows {
		if len(row.cells) == usual {
			fullest = max(fullest, filledCells(row.cells))
		}
	}
	for _, row := range rows {
		// A data frame's index is a first column with no name.
		if filled := filledCells(row.cells); filled >= fullest || filled == fullest-1 && row.cells[0] == "" {
			if slices.ContainsFunc(row.cells, dataCell.MatchString) {
				break
			}
			return row.layout(1 + 2*widths[usual]*(usual-1))
		}
	}
	// A table with no header still beats reading each line as one value.
	return layout{score: min(usual, 2)}
}

func filledCells(cells []string) int {
	count := 0
	for _, cell := range cells {
		if isFilled(cell) {
			count++
		}
	}
	return count
}

func (r *Reader) nameColumns(header []string) error {
	for !isFilled(header[len(header)-1]) {
		header = header[:len(header)-1]
	}
	seen := map[string]int{}
	for i, cell := range header {
		name := strings.TrimSpace(cell)
		if name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		if earlier, ok := seen[strings.ToLower(name)]; ok {
			return r.fail(r.HeaderLine, fmt.Sprintf("columns %d and %d are both named %q", earlier, i+1, name), "rename or delete one of them")
		}
		seen[strings.ToLower(name)] = i + 1
		r.Columns = append(r.Columns, name)
	}
	return nil
}

// Fold returns a name in lower case with an underscore between its words, so
// that "Event ID" and "event_id" compare as equal.
func Fold(name string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(c rune) bool {
		return unicode.IsSpace(c) || c == '-' || c == '"'
	})
	return strings.Join(words, "_")
}

func expectedNames(c *contract.Contract) map[string]bool {
	if c == nil {
		return nil
	}
	names := map[string]bool{Fold(c.Time.Arrival): true, Fold(c.Source.Payload): true}
	for _, f := range c.Fields {
		names[Fold(f.Name)] = true
		for _, origin := range f.Origins() {
			names[Fold(origin.Path[0])] = true
			names[Fold(origin.Dotted())] = true
		}
	}
	delete(names, "")
	return names
}
