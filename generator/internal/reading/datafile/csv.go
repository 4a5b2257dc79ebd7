package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// csvRows splits lines into cells. encoding/csv has no limit on a record, and
// it accepts 5" in a cell only in a mode where one stray quote swallows rows.
type csvRows struct {
	text      *lines
	separator byte
	padded    bool // a space follows each separator
	width     int  // of the last row
}

// next returns the next row that has any value, and the line it starts on.
func (c *csvRows) next() ([]string, int, error) {
	for {
		line, err := c.text.next()
		if err != nil {
			return nil, 0, err
		}
		start := c.text.number
		cells, err := c.split(line)
		if err != nil {
			return nil, start, err
		}
		if slices.ContainsFunc(cells, isFilled) {
			c.width = len(cells)
			return cells, start, nil
		}
	}
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (c *csvRows) split(rest string) ([]string, error) {
	start, size := c.text.number, len(rest)
	cells := make([]string, 0, c.width)
	for {
		var cell string
		if strings.HasPrefix(rest, `"`) {
			var err error
			if cell, rest, err = c.quoted(rest[1:], &size); err != nil {
				return nil, err
			}
		} else if end := strings.IndexByte(rest, c.separator); end >= 0 {
			cell, rest = rest[:end], rest[end:]
		} else {
			cell, rest = rest, ""
		}
		if cells = append(cells, cell); rest == "" {
			return cells, nil
		}
		if len(cells) >= MaxColumns {
			return nil, c.text.r.fail(start, fmt.Sprintf("the row has more values than the limit of %d", MaxColumns), "")
		}
		if rest = rest[1:]; c.padded {
			rest = strings.TrimPrefix(rest, " ")
		}
	}
}

// quoted reads a cell from after its opening quote, over as many lines as it
// takes, and adds those to size. What it leaves is empty or starts with the
// separator.
func (c *csvRows) quoted(rest string, size *int) (cell, left string, err error) {
	const hint = `close the quote, and write a quote inside a quoted value as ""`
	start := c.text.number
	var text strings.Builder
	for {
		before, after, closed := strings.Cut(rest, `"`)
		text.WriteString(before)
		switch {
		case closed && strings.HasPrefix(after, `"`):
			text.WriteByte('"')
			rest = after[1:]
		case closed:
			if after = strings.TrimLeft(after, " "); after != "" && after[0] != c.separator {
				return "", "", c.text.r.fail(start, "a quoted value is followed by more text", hint)
			}
			return text.String(), after, nil
		default:
			text.WriteByte('\n')
			if rest, err = c.text.next(); isEOF(err) {
				return "", "", c.text.r.fail(start, "a quote is opened and never closed", hint)
			} else if err != nil {
				return "", "", err
			}
			if *size += len(rest) + 1; *size > MaxRecordBytes {
				return "", "", c.text.r.fail(start, fmt.Sprintf("a quoted value runs past the limit of %d MiB for a row", MaxRecordBytes>>20), hint)
			}
		}
	}
}

// csvFile reads the rows below a header.
type csvFile struct {
	rows    *csvRows
	header  []string // as written
	doubted []bool   // the columns with a warning about their numbers
}

func (f *csvFile) next() (Record, error) {
	cells, line, err := f.rows.next()
	if err != nil {
		return Record{}, err
	}
	r := f.rows.text.r
	width := len(r.Columns)
	switch {
	case len(cells) < width && strings.HasPrefix(cells[0], "```"):
		return Record{}, r.fail(line, "the line is a Markdown code fence, not a row", "delete it")
	case len(cells) < width:
		return Record{}, r.fail(line, fmt.Sprintf("the row ends after %d of the header's %d columns", len(cells), width),
			"check whether the file was cut short, or has a note or a total below its rows")
	case slices.ContainsFunc(cells[width:], isFilled):
		return Record{}, r.fail(line, fmt.Sprintf("the row has %d values, but the header has %d columns", len(cells), width),
			fmt.Sprintf("put quotes around a value that contains %q", f.rows.separator))
	case len(cells) > len(f.header):
		// An unquoted separator pushes a row's empty last value out in this way.
		r.note(diag.Warning, line, "a row has more separators than the header", "check that no value on it has moved to the next column")
	case slices.Equal(cells, f.header):
		r.note(diag.Warning, line, "the header is repeated here, and was read as a row", "delete the line")
	case isTotal(cells):
		r.note(diag.Warning, line, "this looks like a row of totals, and was read as a row like any other", "delete the line if it is not an event")
	}
	values := make([]any, width)
	for i, cell := range cells[:width] {
		if cell != "" {
			values[i] = cell
		}
		// Spreadsheets write semicolons where the comma is the decimal mark.
		if f.rows.separator == ';' && !f.doubted[i] && len(cell) <= len("-999.999") && pointedThousands.MatchString(cell) {
			f.doubted[i] = true
			r.note(diag.Warning, line, fmt.Sprintf("in column %s, a point before three digits is read as a decimal point, not as a thousands separator", diag.Quote(r.Columns[i])),
				"if 1.200 means twelve hundred here, save the file with no thousands separators")
		}
	}
	return Record{Line: line, Object: Object{Names: r.Columns, Values: values}}, nil
}

var (
	totalLabel       = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|合計|総計|小計):?$`)
	pointedThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

func isTotal(cells []string) bool {
	return len(cells[0]) <= len("grand totals:") && slices.Contains(cells, "") && totalLabel.MatchString(cells[0])
}
