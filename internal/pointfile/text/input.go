package text

import (
	"bytes"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/pointfile"
)

const (
	// blockSize keeps a block's text and its values in a core's cache.
	blockSize = 1 << 17
	ctrlZ     = 0x1a
)

var errLongLine = errors.New("long line")

// input cuts a file into blocks of whole lines.
type input struct {
	reader io.Reader
	unread [][]byte // blocks that the sample looked at
	carry  []byte   // the start of the next line
	ended  bool
}

// next returns the next block, which ends with a line end, or io.EOF. It may reuse buf.
func (in *input) next(buf []byte) (block []byte, err error) {
	if len(in.unread) > 0 {
		block, in.unread = in.unread[0], in.unread[1:]
		return block, nil
	}
	return in.read(buf)
}

func (in *input) read(buf []byte) ([]byte, error) {
	text := bytes.NewBuffer(append(buf[:0], in.carry...))
	for in.carry = in.carry[:0]; !in.ended; {
		if text.Len() > pointfile.MaxLine {
			return nil, errLongLine
		}
		text.Grow(blockSize + bytes.MinRead)
		if _, err := io.CopyN(text, in.reader, blockSize); errors.Is(err, io.EOF) {
			in.ended = true
			break
		} else if err != nil {
			return nil, err
		}
		buf = text.Bytes()
		end := bytes.LastIndexByte(buf, '\n')
		if end < 0 { // a CR at the very end may be half of a CRLF
			end = bytes.LastIndexByte(buf[:len(buf)-1], '\r')
		}
		if end >= 0 {
			in.carry = append(in.carry, buf[end+1:]...)
			return buf[:end+1], nil
		}
	}
	if text.Len() == 0 {
		return nil, io.EOF
	}
	if buf = text.Bytes(); !isLineEnd(buf[len(buf)-1]) {
		buf = append(buf, '\n')
	}
	return buf, nil
}

// locate gives errLongLine its place.
func locate(err error, line int) error {
	if errors.Is(err, errLongLine) {
		return pointfile.AtLine(line, pointfile.ErrUnsupported, "the line is longer than %d bytes; save the file with one point on each line", pointfile.MaxLine)
	}
	return err
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// cutLine takes the first line from a block.
func cutLine(block []byte) (line, rest []byte) {
	end := 0
	for !isLineEnd(block[end]) {
		end++
	}
	return block[:end], block[pastLineEnd(block, end):]
}

func pastLineEnd(block []byte, end int) int {
	if block[end] == '\r' && end+1 < len(block) && block[end+1] == '\n' {
		return end + 2
	}
	return end + 1
}

// clean returns a line without the marks that joining files leaves at its ends.
func clean(line []byte) []byte {
	return bytes.TrimFunc(line, func(r rune) bool { return r == '\ufeff' || r == ctrlZ || r != '\t' && unicode.IsSpace(r) })
}

// excerpt shortens text from a file for a message.
func excerpt(text []byte) string {
	const most = 60
	if runes := bytes.Runes(text[:min(len(text), utf8.UTFMax*(most+1))]); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return string(text)
}
