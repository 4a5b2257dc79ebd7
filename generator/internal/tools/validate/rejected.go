package validate

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
)

// Rejected is a file of quarantined rows: their line, their reasons, and their
// raw values as c_quarantine shows them, with sensitive ones masked. It takes
// its place only on Commit, so a run that fails leaves no partial list.
type Rejected struct {
	path      string
	temporary *os.File
	out       *bufio.Writer
	csv       *datafile.CSVWriter // nil for JSON Lines
	names     []string
}

// CreateRejected starts the file at path, whose extension decides its format.
// The file that is being validated is input.
func CreateRejected(path, input string, c *contract.Contract) (*Rejected, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if extension != ".csv" && extension != ".jsonl" && extension != ".ndjson" {
		return nil, fmt.Errorf("the file for rejected rows must end in .csv or .jsonl, and %s does not", path)
	}
	existing, _ := os.Stat(path)
	if read, err := os.Stat(input); err == nil && os.SameFile(existing, read) {
		return nil, fmt.Errorf("the rejected rows would replace %s itself", input)
	}
	w := &Rejected{path: path, names: append([]string{"_line", "_reasons"}, contract.FieldNames(c.Fields)...)}
	if c.Source.Payload != "" {
		w.names = append(w.names, c.Source.Payload)
	}
	if c.Time.Arrival != "" {
		w.names = append(w.names, c.Time.Arrival)
	}
	var err error
	if w.temporary, err = os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*"); err != nil {
		return nil, w.failure(err)
	}
	w.out = bufio.NewWriter(w.temporary)
	if extension == ".csv" {
		if w.csv, err = datafile.NewCSVWriter(w.out, w.names); err != nil {
			w.Discard()
			return nil, w.failure(err)
		}
	}
	return w, nil
}

func (w *Rejected) write(line int, shown datafile.Object) error {
	row := datafile.Object{Names: w.names, Values: []any{int64(line)}}
	for _, name := range w.names[1:] {
		value, _ := shown.Get(name)
		row.Values = append(row.Values, value)
	}
	if w.csv == nil {
		_, err := w.out.WriteString(datafile.EncodeJSON(row) + "\n")
		return w.failure(err)
	}
	cells := make([]string, len(row.Values))
	for i, value := range row.Values {
		cells[i] = datafile.Text(value)
	}
	return w.failure(w.csv.Write(cells))
}

// Commit puts the finished file in its place.
func (w *Rejected) Commit() error {
	var err error
	if w.csv != nil {
		err = w.csv.Flush()
	}
	if err = cmp.Or(err, w.out.Flush(), w.temporary.Close()); err == nil {
		err = os.Rename(w.temporary.Name(), w.path)
	}
	return w.failure(err)
}

// Discard removes what has not been committed.
func (w *Rejected) Discard() {
	_ = w.temporary.Close()
	_ = os.Remove(w.temporary.Name())
}

// failure names the file that was asked for, and not the temporary one.
func (w *Rejected) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", w.path, diag.WithoutPath(err))
}
