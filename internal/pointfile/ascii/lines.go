// Package ascii is the text that PLY and PCD have in common: the lines of a header, the
// names in it, and rows of numbers.
package ascii

import (
	"bytes"
	"io"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

const windowSize = 1 << 16

// Lines reads lines that end in LF, CRLF or CR. Source.Line does not know the last kind,
// and would run on into a binary body.
type Lines struct {
	src    *pointfile.Source
	window []byte // peeked from src
	pos    int    // in window
	number int
	// afterCR and beganAfterCR tell whether the last line, and the one before, ended at a
	// CR that no LF has followed.
	afterCR, beganAfterCR bool
}

// NewLines reads from the start of src.
func NewLines(src *pointfile.Source) *Lines {
	src.AsText()
	return &Lines{src: src}
}

// Number returns that of the last line, from 1.
func (l *Lines) Number() int { return l.number }

// Corrupt returns an ErrCorrupt on the last line.
func (l *Lines) Corrupt(format string, args ...any) error {
	return pointfile.AtLine(l.number, pointfile.ErrCorrupt, format, args...)
}

// Words returns those of the next line that has any, or io.EOF.
func (l *Lines) Words() ([]string, error) {
	line, err := l.filled()
	return words(string(line)), err
}

// Head returns the words of each line that has any, at the start of a file.
func Head(head []byte) [][]string { return wordsByLine(pointfile.HeadAsText(head)) }

// Ahead returns the words of some of the next lines that have any, without reading them.
func (l *Lines) Ahead() ([][]string, error) {
	err := l.slide(windowSize)
	return wordsByLine(l.window[:bytes.LastIndexAny(l.window, "\r\n")+1]), err
}

func wordsByLine(text []byte) (lines [][]string) {
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if list := words(line); len(list) > 0 {
			lines = append(lines, list)
		}
	}
	return lines
}

// Quote makes text from a file short and safe, for a message.
func Quote(words ...string) string {
	text := strings.Join(words, " ")
	if len(text) > 40 {
		text = text[:40] + "..."
	}
	return strconv.Quote(text)
}

// EndHeader leaves the source at the first byte of a binary body.
func (l *Lines) EndHeader() error {
	if err := l.slide(windowSize); err != nil {
		return err
	}
	// Where lines end in a lone CR, an LF after the last one is data.
	if rest := bytes.TrimLeft(l.window, "\r"); l.afterCR && !l.beganAfterCR && len(rest) > 0 && rest[0] == '\n' {
		l.pos = len(l.window) - len(rest) + 1
	}
	return l.slide(0)
}

// blank includes control characters, for the NULs and Ctrl-Z that some files end with.
func blank(c byte) bool { return c <= ' ' }

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' })
}

func wordEnd(line []byte, i int) int {
	for i < len(line) && !blank(line[i]) {
		i++
	}
	return i
}

func skipBlanks(line []byte, i int) int {
	for i < len(line) && blank(line[i]) {
		i++
	}
	return i
}

// filled returns the next line that is not blank, from its first word on.
func (l *Lines) filled() ([]byte, error) {
	for {
		line, err := l.next()
		if err != nil {
			return nil, err
		}
		if i := skipBlanks(line, 0); i < len(line) {
			return line[i:], nil
		}
	}
}

func (l *Lines) next() ([]byte, error) {
	for {
		if l.afterCR && l.pos < len(l.window) && l.window[l.pos] == '\n' {
			l.pos, l.afterCR = l.pos+1, false
		}
		rest := l.window[l.pos:]
		if end := lineEnd(rest); end >= 0 {
			l.pos, l.number = l.pos+end+1, l.number+1
			l.beganAfterCR, l.afterCR = l.afterCR, rest[end] == '\r'
			return rest[:end], nil
		}
		if len(rest) >= pointfile.MaxLine {
			return nil, pointfile.AtLine(l.number+1, pointfile.ErrCorrupt, "the line is longer than %d bytes", pointfile.MaxLine)
		}
		switch err := l.slide(max(2*len(rest), windowSize)); {
		case err != nil:
			return nil, err
		case len(l.window) == 0:
			return nil, io.EOF
		case len(l.window) == len(rest):
			l.pos, l.number, l.afterCR = len(rest), l.number+1, false
			return l.window, nil
		}
	}
}

// lineEnd returns the index of the first CR or LF, or -1. It looks at a piece at a time,
// so that a file with no LF is not searched through for each line.
func lineEnd(text []byte) int {
	const pieceSize = 256
	for start := 0; start < len(text); start += pieceSize {
		piece := text[start:min(start+pieceSize, len(text))]
		end := bytes.IndexByte(piece, '\n')
		if end >= 0 {
			piece = piece[:end]
		}
		if cr := bytes.IndexByte(piece, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return start + end
		}
	}
	return -1
}

// slide consumes what has been read, and peeks at up to size more bytes.
func (l *Lines) slide(size int) (err error) {
	if err = l.src.Skip(int64(l.pos), "a line"); err != nil {
		return err
	}
	l.pos = 0
	l.window, err = l.src.Peek(min(size, pointfile.MaxLine))
	return err
}
