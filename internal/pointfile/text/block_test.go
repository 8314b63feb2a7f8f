package text

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// FuzzFastPath checks that a row which the fast path takes means the same to the general one.
func FuzzFastPath(f *testing.F) {
	for i, row := range []string{"1\t2\t3\t", "a;1,5;2;3;;4", "1|2|3|4|", `"1,5",2,3,,b c`, "a 1.5e3 2 3 4 b", "0 0 0 0 0 \xa0"} {
		for variant := range 8 {
			f.Add(row, uint8(min(i, 4)), uint8(variant))
		}
	}
	layouts := [][]int{{0, 1, 2, 3}, {leftOut, 0, 1, 2, vacant, 3}, {0, 1, 2, 3, leftOut}, {leftOut, 2, 1, 0, 3, leftOut}}
	f.Fuzz(func(t *testing.T, row string, delimiter, variant uint8) {
		tab := &table{columns: layouts[variant/2%4], labels: make([]string, 6)}
		tab.attributes = []pointfile.Declaration{{Type: pointfile.Float64}}
		tab.delimiter, tab.decimal = delimiters[int(delimiter)%len(delimiters)], rune(".,"[variant%2])
		text, fast, slow := []byte(row+"\n"), make([]float64, 4), make([]float64, 4)
		if end := tab.scanRow(fast, text, 0); end >= 0 {
			raw, _ := cutLine(text)
			require.Len(t, raw, end)
			b := &block{}
			require.True(t, tab.readLine(b, slow, raw, 1, 0), b.fault)
			require.Equal(t, fmt.Sprint(slow), fmt.Sprint(fast))
		}
	})
}
