package datafile

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// CSVWriter writes CSV that is safe to open in a spreadsheet: no cell runs as
// a formula, and a byte-order mark keeps Excel from guessing the encoding.
type CSVWriter struct{ out *csv.Writer }

// NewCSVWriter writes the mark and the header.
func NewCSVWriter(out io.Writer, header []string) (*CSVWriter, error) {
	if _, err := io.WriteString(out, byteOrderMark); err != nil {
		return nil, err
	}
	w := &CSVWriter{csv.NewWriter(out)}
	return w, w.Write(header)
}

var (
	formula     = regexp.MustCompile(`^[\s　]*[-=+@＝＋－＠]`)
	plainNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	// A spreadsheet that splits on semicolons or tabs ignores the quotes of a
	// later cell, so a formula can start after one of those or a line break.
	innerFormula = regexp.MustCompile(`([;\t\r\n])([ "]*[-=+@＝＋－＠])`)
)

// Write writes a row, with an apostrophe before whatever could start a formula.
func (w *CSVWriter) Write(cells []string) error {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if strings.ContainsAny(cell, ";\t\r\n") {
			cell = innerFormula.ReplaceAllString(cell, "$1'$2")
		}
		if formula.MatchString(cell) && !plainNumber.MatchString(cell) {
			cell = "'" + cell
		}
		safe[i] = cell
	}
	return w.out.Write(safe)
}

// Flush writes what is buffered, and reports any error so far.
func (w *CSVWriter) Flush() error {
	w.out.Flush()
	return w.out.Error()
}
