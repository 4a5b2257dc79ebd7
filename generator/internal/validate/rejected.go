package validate

import (
	"bufio"
	"io"
	"strconv"

	"github.com/tidemark-dev/tidemark/generator/internal/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/datafile"
)

// RejectedWriter writes quarantined rows: their line, their reasons, and their
// raw values as c_quarantine shows them, with sensitive ones masked.
type RejectedWriter struct {
	names []string
	csv   *datafile.CSVWriter // nil for JSON Lines
	out   *bufio.Writer
}

// NewRejectedWriter starts a file of CSV or JSON Lines.
func NewRejectedWriter(out io.Writer, format datafile.Format, c *contract.Contract) (*RejectedWriter, error) {
	w := &RejectedWriter{names: append([]string{"_line", "_reasons"}, contract.FieldNames(c.Fields)...), out: bufio.NewWriter(out)}
	if c.Source.Payload != "" {
		w.names = append(w.names, c.Source.Payload)
	}
	w.names = append(w.names, c.Time.Arrival)
	var err error
	if format == datafile.CSV {
		w.csv, err = datafile.NewCSVWriter(w.out, w.names)
	}
	return w, err
}

func (w *RejectedWriter) write(line int, shown datafile.Object) error {
	row := datafile.Object{Names: w.names, Values: make([]any, len(w.names))}
	row.Values[0] = int64(line)
	cells := make([]string, len(w.names))
	cells[0] = strconv.Itoa(line)
	for i := 1; i < len(w.names); i++ {
		row.Values[i], _ = shown.Get(w.names[i])
		cells[i] = datafile.Text(row.Values[i])
	}
	if w.csv != nil {
		return w.csv.Write(cells)
	}
	_, err := w.out.WriteString(datafile.EncodeJSON(row) + "\n")
	return err
}

// Flush writes what is buffered.
func (w *RejectedWriter) Flush() error {
	if w.csv != nil {
		if err := w.csv.Flush(); err != nil {
			return err
		}
	}
	return w.out.Flush()
}
