// Package datafile streams the records of a CSV, JSON Lines or Parquet file,
// and turns them into the source rows of a contract.
package datafile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// The limits on what a file may hold.
const (
	MaxRecordBytes = 16 << 20
	MaxDepth       = 500
	MaxColumns     = 10_000
)

// A file's encoding, separator and shape are worked out from its start.
const (
	headBytes   = 256 << 10
	headRecords = 100
)

// Format is a kind of data file.
type Format string

// The formats, as JSON output spells them.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

// Options settle what a file does not say about itself. All are optional.
type Options struct {
	Name     string             // what messages call the file; by default its path
	Encoding string             // a label such as shift_jis or windows-1252
	Contract *contract.Contract // its names tell a CSV file's header from a title
}

// Record is one row of a file. It stays valid after the next one is read.
type Record struct {
	// Line is where the record starts. In Parquet it is the row's number.
	Line int
	Object
	// JSON is a line of JSON Lines as it was written. If it is not an object,
	// Malformed says why.
	JSON      string
	Malformed string
}

// decoder is one format. next returns io.EOF after the last record.
type decoder interface {
	next() (Record, error)
}

// Reader reads a file from start to end. Its errors are diag.Lists.
type Reader struct {
	Name   string
	Format Format
	// Columns is a CSV file's header or a Parquet file's columns. It is nil for
	// JSON Lines, where each record has names of its own.
	Columns    []string
	HeaderLine int
	// Notes says what was assumed or passed over so far.
	Notes diag.List

	file        *os.File
	decoder     decoder
	head        []Record
	headErr     error // what ended the head early; it is reported in its turn
	done, total int64 // bytes, or Parquet rows
}

// Open starts reading the file at path. The content decides the format, and
// gzip is unpacked.
func Open(path string, options Options) (*Reader, error) {
	r := &Reader{Name: options.Name}
	if r.Name == "" {
		r.Name = filepath.ToSlash(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, r.unreadable(0, err)
	}
	r.file = file
	if err := r.start(path, options); err != nil {
		_ = file.Close()
		return nil, err
	}
	for size := 0; len(r.head) < headRecords && size < headBytes; {
		record, err := r.decoder.next()
		if err != nil {
			r.headErr = err
			break
		}
		r.head = append(r.head, record)
		size += record.Size() + len(record.JSON)
	}
	return r, nil
}

func (r *Reader) start(path string, options Options) error {
	info, err := r.file.Stat()
	if err != nil {
		return r.unreadable(0, err)
	}
	if info.IsDir() {
		return r.fail(0, "this is a folder, not a data file", "name one CSV, JSON Lines or Parquet file")
	}
	r.total = info.Size()
	in := bufio.NewReaderSize(countingReader{r.file, &r.done}, headBytes)
	extension := strings.ToLower(filepath.Ext(path))
	if startsWith(in, "PAR1") && (extension != ".csv" && extension != ".tsv") || extension == ".parquet" {
		r.Format = Parquet
		r.decoder, err = openParquet(r)
		return err
	}
	if startsWith(in, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return r.unreadable(0, err)
		}
		in = bufio.NewReaderSize(unpacked, headBytes)
		extension = filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	}
	for _, kind := range unsupported {
		if startsWith(in, kind.magic) {
			return r.fail(0, "this is "+kind.name+", which tidemark does not read", kind.hint)
		}
	}
	text, err := openText(r, in, options.Encoding)
	if err != nil {
		return err
	}
	head := bytes.TrimSpace(text.head())
	switch {
	case len(head) == 0 && text.isShort():
		return r.fail(0, "the file is empty", "check that the export that wrote it succeeded")
	case looksLikeJSON(head) || extension == ".jsonl" || extension == ".ndjson" || extension == ".json":
		r.Format = JSONLines
		r.decoder, err = openJSONLines(text, head)
	default:
		r.Format = CSV
		r.decoder, err = openCSV(text, options.Contract)
	}
	return err
}

var unsupported = []struct{ magic, name, hint string }{
	{"PK\x03\x04", "an Excel workbook or a zip archive", "save the sheet as CSV UTF-8, or unpack the archive"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV UTF-8"},
	{"Obj\x01", "an Avro file", "export it as Parquet or JSON Lines"},
	{"\x28\xb5\x2f\xfd", "a zstd archive", "unpack it, or compress it with gzip"},
	{"PAR1\x15", "a Parquet file that is gzipped or named as a CSV file", "unpack it, and end its name with .parquet"},
	{"version https://git-lfs", "a Git LFS pointer", "run git lfs pull"},
}

// Next returns the next record, or io.EOF after the last.
func (r *Reader) Next() (Record, error) {
	if len(r.head) > 0 {
		record := r.head[0]
		r.head = r.head[1:]
		return record, nil
	}
	if r.headErr != nil {
		return Record{}, r.headErr
	}
	return r.decoder.next()
}

// Progress returns the share of the file that has been read, and false if its
// size is unknown.
func (r *Reader) Progress() (float64, bool) {
	if r.total <= 0 {
		return 0, false
	}
	return min(1, float64(r.done)/float64(r.total)), true
}

// Close releases the file.
func (r *Reader) Close() error { return r.file.Close() }

// Pos returns the position of a line of the file.
func (r *Reader) Pos(line int) diag.Pos { return diag.Pos{File: r.Name, Line: line} }

func (r *Reader) fail(line int, message, hint string) error {
	return diag.List{{Pos: r.Pos(line), Severity: diag.Error, Rule: "data-file", Message: message, Hint: hint}}
}

func (r *Reader) unreadable(line int, err error) error {
	return r.fail(line, fmt.Sprintf("cannot read the file: %v", diag.WithoutPath(err)), "")
}

// note keeps the first remark of each wording, so that notes cannot grow with
// the rows.
func (r *Reader) note(severity diag.Severity, line int, message, hint string) {
	for _, d := range r.Notes {
		if d.Message == message {
			return
		}
	}
	r.Notes = append(r.Notes, diag.Diagnostic{Pos: r.Pos(line), Severity: severity, Rule: "data-file", Message: message, Hint: hint})
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

type countingReader struct {
	io.Reader
	count *int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.count += int64(n)
	return n, err
}
