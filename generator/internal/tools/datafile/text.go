package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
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

// openText picks the decoder: by a byte order mark, or else by the name that the user
// gave. With neither, it recognises UTF-16 and Japanese text in Shift_JIS, because users
// rely on such files being read without a flag. Anything else must be UTF-8.
func openText(r *Reader, in *bufio.Reader, label string) (*lines, error) {
	l := &lines{r: r, in: in}
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, r.unreadable(0, err)
	}
	var named encoding.Encoding
	if label != "" {
		if named, err = encodingNamed(label); err != nil {
			return nil, r.fail(0, fmt.Sprintf("unknown encoding %q", label), "use a name such as shift_jis, euc-jp or windows-1252")
		}
	}
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(bom.mark)) {
			return l.decoded(bom.name, bom.encoding), nil
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte(byteOrderMark)), named == unicode.UTF8:
	case named != nil:
		l.decoded(label, named)
	case len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		l.decoded("UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	case len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		l.decoded("UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))
	default:
		if whole := wholeLines(head); !utf8.Valid(whole) && isJapaneseShiftJIS(whole) {
			r.note(diag.Notice, 0, "the file is not UTF-8, and was read as Shift_JIS", "if it is something else, name it with --encoding")
			l.decoded("Shift_JIS", japanese.ShiftJIS)
		}
	}
	return l, nil
}

func encodingNamed(label string) (encoding.Encoding, error) {
	if strings.EqualFold(label, "cp932") {
		return japanese.ShiftJIS, nil
	}
	return htmlindex.Get(label)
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

// twoKana matches two full-width kana in a row. Text in other encodings often
// decodes from Shift_JIS as kanji or half-width kana, but hardly ever as these.
var twoKana = regexp.MustCompile(`[ぁ-ー]{2}`)

func isJapaneseShiftJIS(data []byte) bool {
	text, err := japanese.ShiftJIS.NewDecoder().Bytes(data)
	return err == nil && !bytes.ContainsRune(text, utf8.RuneError) && twoKana.Match(text)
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
	case utf8.Valid(l.buffer):
		// Files that were joined with cat have a mark at the start of each part.
		return strings.TrimPrefix(string(l.buffer), byteOrderMark), nil
	}
	return "", l.r.fail(l.number, "the line is not UTF-8", "save the file as UTF-8, or name its encoding, as in --encoding shift_jis or --encoding windows-1252")
}
