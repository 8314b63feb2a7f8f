// Package words gives the values of a small enumeration their text forms.
package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
)

// List holds a word for each value of T.
type List[T ~int] struct {
	What  string   // what a T is called in messages
	Words []string // indexed by value, and empty for a number that is not in use
}

func (l List[T]) has(v T) bool { return v >= 0 && int(v) < len(l.Words) && l.Words[v] != "" }

// Name returns the word for v. A value without one is shown by its number, as in "dtype(9)".
func (l List[T]) Name(v T) string {
	if !l.has(v) {
		return fmt.Sprintf("%s(%d)", l.What, int(v))
	}
	return l.Words[v]
}

// Marshal is the body of a MarshalText method. It refuses a value that could not be read back.
func (l List[T]) Marshal(v T) ([]byte, error) {
	if !l.has(v) {
		return nil, fault.New(fault.ErrArgument, "there is no %s with the number %d", l.What, int(v))
	}
	return []byte(l.Words[v]), nil
}

// Unmarshal is the body of an UnmarshalText method. An unknown word leaves v as it was.
func (l List[T]) Unmarshal(v *T, text []byte) error {
	found := T(slices.Index(l.Words, string(text)))
	if !l.has(found) {
		return fault.New(fault.ErrArgument, "there is no %s named %.40q; choose from %s", l.What, text, l.choices())
	}
	*v = found
	return nil
}

func (l List[T]) choices() string {
	inUse := slices.DeleteFunc(slices.Clone(l.Words), func(word string) bool { return word == "" })
	return strings.Join(inUse, ", ")
}
