package headerless_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/headerless"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/filekit"
)

var open = filekit.Open(headerless.Open)

func TestRealFiles(t *testing.T) {
	t.Parallel()
	open.EachExpected(t, "bin")
}

// table returns a simulated scan's points, each with the further values that more gives it.
func table(path string, rows int, shuffled bool, more func(r kit.Random, i int) []float64) (points [][3]float64, values []float64) {
	scan, r := hostmem.As[float32](kit.Must(os.ReadFile(path))), kit.Seeded(rows)
	order := r.Perm(len(scan) / 4)
	if !shuffled {
		slices.Sort(order)
	}
	for i, row := range order[:rows] {
		p := [3]float64{float64(scan[4*row]), float64(scan[4*row+1]), float64(scan[4*row+2])}
		points = append(points, p)
		values = append(append(values, p[:]...), more(r, i)...)
	}
	return points, values
}

func singles(values []float64) []byte {
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return hostmem.As[byte](narrow)
}

func shade(r kit.Random) float64 { return float64(r.IntN(256)) }

var layouts = map[string]func(r kit.Random, i int) []float64{
	"":                  func(kit.Random, int) []float64 { return nil },
	"intensity":         func(r kit.Random, _ int) []float64 { return []float64{r.Float64()} },
	"intensity,ring":    func(r kit.Random, i int) []float64 { return []float64{shade(r), float64(i % 32)} },
	"intensity,column5": func(r kit.Random, i int) []float64 { return []float64{r.Float64(), float64(i) * 1e-5} },
	"red,green,blue":    func(r kit.Random, _ int) []float64 { return []float64{shade(r), shade(r), shade(r)} },
	"intensity,red,green,blue": func(r kit.Random, _ int) []float64 {
		return []float64{r.Float64(), shade(r), shade(r), shade(r)}
	},
	"normal_x,normal_y,normal_z": func(r kit.Random, _ int) []float64 {
		sin, cos := math.Sincos(r.Float64())
		return []float64{0.6 * sin, 0.6 * cos, 0.8}
	},
}

func TestTheValuesShowTheLayout(t *testing.T) {
	t.Parallel()
	for names, more := range layouts {
		for _, path := range []string{kit.Testdata("clouds/street.bin"), kit.Testdata("clouds/survey.bin")} {
			for variant := range 8 {
				rows, shuffled, wide := []int{200, 3000}[variant%2], variant/2%2 == 1, variant/4 == 1
				want, values := table(path, rows, shuffled, more)
				data := singles(values)
				if wide {
					data = hostmem.As[byte](values)
				}
				b, _, err := open.Read(t, data, pointfile.Options{})
				require.NoError(t, err, "%s %s %d", names, path, variant)
				require.True(t, slices.Equal(want, b.Points), "%s %s %d", names, path, variant)
				var got []string
				for _, a := range b.Attributes {
					got = append(got, a.Name)
				}
				assert.Equal(t, names, strings.Join(got, ","))
			}
		}
	}
}

func TestRealScansNeedNoOptionsInAnyOrder(t *testing.T) {
	t.Parallel()
	for name, columns := range map[string]int{"kitti_000000.bin": 4, "kitti_000005.bin": 4, "nuscenes_lidar_top.pcd.bin": 5} {
		data := kit.Must(os.ReadFile(kit.Shared(t, "clouds/"+name)))
		rows := slices.Collect(slices.Chunk(data, 4*columns))
		for range 2 {
			for _, usual := range []int{4, 5} {
				b, _, err := open.Read(t, slices.Concat(rows...), pointfile.Options{UsualColumns: usual})
				require.NoError(t, err, name)
				assert.Len(t, b.Points, len(rows))
			}
			kit.Seeded(1).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
	}
}

func TestMadeUpRowsOfFourAreNotDoubted(t *testing.T) {
	t.Parallel()
	r, nan := kit.Seeded(1), math.NaN()
	for name, row := range map[string]func(i int) []float64{
		"uniform":  func(int) []float64 { return []float64{r.Float64(), r.Float64(), r.Float64(), r.Float64()} },
		"constant": func(int) []float64 { return []float64{r.Float64(), r.Float64(), r.Float64(), 1} },
		"zeros":    func(int) []float64 { return make([]float64, 4) },
		"line":     func(i int) []float64 { return []float64{0, float64(i) / 10, 0, 0.5} },
		"grid of 3": func(i int) []float64 {
			return []float64{float64(i / 9), float64(i / 3 % 3), float64(i % 3), 0}
		},
		"grid of 5": func(i int) []float64 {
			return []float64{float64(i % 5), float64(i / 5 % 5), float64(i / 25), float64(i % 2)}
		},
		"some NaN": func(i int) []float64 {
			return [][]float64{{nan, nan, nan, 0}, {r.Float64(), r.Float64(), 0, 1}}[min(i%3, 1)]
		},
		"a stray": func(i int) []float64 { return []float64{[]float64{1e30, r.Float64()}[min(i, 1)], 1, 2, 0} },
	} {
		for _, rows := range []int{1, 2, 3, 6, 15, 30, 60, 300, 3000} {
			var values []float64
			for i := range rows {
				values = append(values, row(i)...)
			}
			_, h, err := open.Read(t, singles(values), pointfile.Options{})
			require.NoError(t, err, "%s %d", name, rows)
			assert.Equal(t, "4 float32 columns", h.Detail, "%s %d", name, rows)
		}
	}
}

func TestWhatIsNotPlainIsRefused(t *testing.T) {
	t.Parallel()
	survey := kit.Testdata("clouds/survey.bin")
	_, few := table(survey, 12, true, layouts["red,green,blue"])
	_, eight := table(survey, 500, true, func(r kit.Random, _ int) []float64 {
		return []float64{r.Float64(), shade(r), shade(r), shade(r), 2}
	})
	_, four := table(survey, 500, true, layouts["intensity"])
	swapped := singles(four)
	for word := range slices.Chunk(swapped, 4) {
		slices.Reverse(word)
	}
	for says, data := range map[string][]byte{
		"cloud.WithColumns(6)": singles(few), "cloud.WithColumns(8)": singles(eight), "little-endian": swapped,
	} {
		_, _, err := open.Read(t, data, pointfile.Options{})
		require.ErrorIs(t, err, pointfile.ErrAmbiguous, says)
		require.ErrorContains(t, err, says)
		b, _, err := open.Read(t, data, pointfile.Options{Columns: 4})
		require.NoError(t, err)
		assert.Len(t, b.Points, len(data)/16)
	}
}

func TestEmptyRowsAtTheStartArePassedOver(t *testing.T) {
	t.Parallel()
	want, values := table(kit.Testdata("clouds/street.bin"), 1000, false, layouts[""])
	b, _, err := open.Read(t, singles(append(make([]float64, 3*20000), values...)), pointfile.Options{})
	require.NoError(t, err)
	assert.Equal(t, want, b.Points[20000:])
}

func FuzzOpen(f *testing.F) {
	f.Add(make([]byte, 32))
	open.Fuzz(f, 100)
}
