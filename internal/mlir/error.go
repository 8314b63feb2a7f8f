package mlir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

func locate(source string, at position, err error) error { return fault.At(source, int(at), err) }

func invalid(format string, args ...any) error {
	return fault.Marked(tensorfile.ErrCorrupt, fmt.Errorf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fault.Marked(tensorfile.ErrUnsupported, fmt.Errorf(format, args...))
}

func join[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

// formatValue gives an attribute's value in an error.
func formatValue(v any) string {
	switch v := v.(type) {
	case string:
		return strconv.Quote(v)
	case enum:
		return fmt.Sprintf("#lattice.%s<%s>", v.name, v.word)
	}
	return fmt.Sprint(v)
}
