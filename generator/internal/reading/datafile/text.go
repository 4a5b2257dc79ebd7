package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// lines reads a text file as lines of UTF-8.
type lines struct {
	r        *Reader
	in       *bufio.Reader
	encoding string // empty: UTF-8
	number   int    // of the line last read
	buffer   []byte
}

var byteOrderMarks = []struct {
	mark, name string
	encoding   encoding.Encoding
}{
	{"\xff\xfe\x00\x00", "UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", "UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// openText picks the decoder by a byte order mark, or else by the name that the user
// gave. With neither, the file must be UTF-8: a wrong guess would change values unseen.
func openText(r *Reader, in *bufio.Reader, label string) (*lines, error) {
	l := &lines{r: r, in: in}
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, r.unreadable(0, err)
	}
	// The index knows Windows' code page 932 only by its other names.
	named, err := htmlindex.Get(strings.Replace(strings.ToLower(cmp.Or(label, "utf-8")), "cp932", "ms932", 1))
	if err != nil {
		return nil, r.fail(0, fmt.Sprintf("unknown encoding %q", label), "use a name such as shift_jis, euc-jp or windows-1252")
	}
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(bom.mark)) {
			return l.decoded(bom.name, bom.encoding), nil
		}
	}
	if named == unicode.UTF8 || bytes.HasPrefix(head, []byte(byteOrderMark)) {
		return l, nil
	}
	return l.decoded(label, named), nil
}

func (l *lines) decoded(name string, from encoding.Encoding) *lines {
	l.encoding = name
	l.in = bufio.NewReaderSize(from.NewDecoder().Reader(l.in), headBytes)
	return l
}

// wholeLines drops the line, and so any character, that the end of a full head
// cuts in two.
func wholeLines(head []byte) []byte {
	if end := bytes.LastIndexAny(head, "\r\n"); len(head) == headBytes && end >= 0 {
		return head[:end+1]
	}
	return head
}

// head returns the first lines without consuming them.
func (l *lines) head() []byte {
	head, _ := l.in.Peek(headBytes)
	return bytes.TrimPrefix(wholeLines(head), []byte(byteOrderMark))
}

// isShort reports whether the head is the whole file.
func (l *lines) isShort() bool { return l.in.Buffered() < headBytes }

// next returns a line without its end, which may be LF, CRLF or CR.
func (l *lines) next() (string, error) {
	l.buffer = l.buffer[:0]
	for {
		if _, err := l.in.Peek(1); errors.Is(err, io.EOF) {
			if len(l.buffer) == 0 {
				return "", io.EOF
			}
			return l.finish()
		} else if err != nil {
			return "", l.r.unreadable(l.number+1, err)
		}
		chunk, _ := l.in.Peek(min(l.in.Buffered(), 4096))
		end := lineEnd(chunk)
		l.buffer = append(l.buffer, chunk[:end]...)
		if len(l.buffer) > MaxRecordBytes {
			return "", l.r.fail(l.number+1, fmt.Sprintf("the line is longer than the limit of %d MiB", MaxRecordBytes>>20), "write one record on each line")
		}
		if end == len(chunk) {
			_, _ = l.in.Discard(end)
			continue
		}
		isReturn := chunk[end] == '\r'
		_, _ = l.in.Discard(end + 1)
		if isReturn && startsWith(l.in, "\n") {
			_, _ = l.in.Discard(1)
		}
		return l.finish()
	}
}

func lineEnd(chunk []byte) int {
	end := len(chunk)
	for _, c := range [...]byte{'\n', '\r'} {
		if i := bytes.IndexByte(chunk[:end], c); i >= 0 {
			end = i
		}
	}
	return end
}

func (l *lines) finish() (string, error) {
	l.number++
	switch {
	case l.encoding != "" && bytes.Contains(l.buffer, []byte("\ufffd")):
		return "", l.r.fail(l.number, "the line is not valid "+l.encoding, "save the file as UTF-8, or name its encoding with --encoding")
	case l.number == 1 && bytes.IndexByte(l.buffer, 0) >= 0:
		// ASCII in UTF-16 is valid UTF-8 too, and would give columns of unreadable names.
		return "", l.r.fail(1, "the line holds NUL bytes", "save the file as UTF-8, or name its encoding, as in --encoding utf-16le or --encoding utf-16be")
	case utf8.Valid(l.buffer):
		// Files that were joined with cat have a mark at the start of each part.
		return strings.TrimPrefix(string(l.buffer), byteOrderMark), nil
	}
	return "", l.r.fail(l.number, "the line is not UTF-8", "save the file as UTF-8, or name its encoding, as in --encoding shift_jis or --encoding windows-1252")
}
