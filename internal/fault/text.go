package fault

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// TextError is a fault at a place in a text.
type TextError struct {
	Line, Column int // both from 1
	Err          error
}

func (e *TextError) Error() string { return fmt.Sprintf("%d:%d: %v", e.Line, e.Column, e.Err) }

// Unwrap returns Err.
func (e *TextError) Unwrap() error { return e.Err }

// At returns a *TextError for the place that is that many bytes into a text.
func At(text string, offset int, err error) error {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &TextError{1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(line), err}
}

// Marked returns err as an error of another kind too, which its text does not mention.
func Marked(kind, err error) error { return marked{kind, err} }

type marked struct{ kind, err error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.kind, m.err} }
