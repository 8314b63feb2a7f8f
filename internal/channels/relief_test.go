package channels

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
)

// heights returns the rows of the points, after their three offsets, on voxels of 1 by 1 by 0.25.
func heights(t *testing.T, names string, points [][3]float64) (rows [][]float32, reach int64) {
	list, err := Parse(strings.Split("offset_x,offset_y,offset_z/2,"+names, ","))
	require.NoError(t, err)
	binding, err := Bind(list, &cloud.Cloud{Points: points})
	require.NoError(t, err)
	grid := Grid{Scale: [3]float64{1, 1, 1}, Voxel: [3]float64{1, 1, 0.25}, Exact: true}
	all := Rows{Cells: make([]Cell, len(points)), Features: make([]float32, len(points)*len(list)), Stride: len(list)}
	binding.Fill(all, points, 0, &grid)
	relief := NewRelief(list, grid.Voxel)
	ground, err := relief.Measure(all, nil, 2, func(int64) error { return nil })
	require.NoError(t, err)
	ground.Fill(len(points))
	for row := range slices.Chunk(all.Features, len(list)) {
		rows = append(rows, row[3:])
	}
	return rows, relief.Reach()
}

// surveyOf has a point in each unit square from -side to side. The first is at the origin.
func surveyOf(side int, z func(x, y float64) float64) [][3]float64 {
	r, points := rand.New(rand.NewPCG(1, 1)), [][3]float64{{0, 0, z(0, 0)}}
	for i := range 4 * side * side {
		x, y := float64(i/(2*side)-side)+r.Float64(), float64(i%(2*side)-side)+r.Float64()
		points = append(points, [3]float64{x, y, z(x, y)})
	}
	return points
}

func TestCompressIsNearItsLogarithm(t *testing.T) {
	t.Parallel()
	for _, h := range []float64{0, 0.1, 0.5, 7, 1e4} {
		assert.InDelta(t, math.Log2(1+2*h)/4, compress(float32(h)), 0.022)
		assert.InDelta(t, -compress(float32(h)), compress(float32(-h)), 0)
	}
}

func TestAnOpeningEqualsItsDefinition(t *testing.T) {
	t.Parallel()
	r, points := rand.New(rand.NewPCG(2, 2)), [][3]float64{{math.NaN()}}
	for range 300 {
		points = append(points, [3]float64{80*r.Float64() - 40, 80*r.Float64() - 40, 30 * r.Float64()})
	}
	near := func(p, q [3]float64) bool {
		return max(math.Abs(math.Floor(p[0]/4)-math.Floor(q[0]/4)), math.Abs(math.Floor(p[1]/4)-math.Floor(q[1]/4))) <= 1
	}
	rows, _ := heights(t, "above_opening_4,above_plane_32", points)
	for i, p := range points[1:] {
		opened := math.Inf(-1)
		for _, centre := range points[1:] {
			eroded := math.Inf(1)
			for _, q := range points[1:] {
				if near(centre, q) {
					eroded = min(eroded, q[2])
				}
			}
			if near(p, centre) {
				opened = max(opened, eroded)
			}
		}
		assert.InDelta(t, compress(float32(p[2]-opened)), rows[1+i][0], 1e-4)
	}
}

func TestWhatEachHeightMakesOfSlopesStepsAndRoofs(t *testing.T) {
	t.Parallel()
	const names = "above_plane_2,above_plane_16,raised_4,enclosed_4"
	within := func(x, y, half float64) float64 { return min(max(math.Ceil(half-max(x, -x, y, -y)), 0), 1) }
	for name, c := range map[string]struct {
		z    func(x, y float64) float64
		want []float32 // at the origin
	}{
		"a slope":                   {func(x, y float64) float64 { return 0.3*x - 0.2*y }, []float32{0, 0, 0, 0}},
		"a roof":                    {func(x, y float64) float64 { return 8 * within(x, y, 12) }, []float32{0, 8, 8, 8}},
		"a pit":                     {func(x, y float64) float64 { return -20 * within(x-7, y-7, 0.6) }, []float32{0, -1, 0, 0}},
		"a step":                    {func(x, _ float64) float64 { return 8 * within(x-42, 0, 50) }, []float32{0, -1, 0, 0}},
		"a roof that the edge cuts": {func(x, y float64) float64 { return 8 * within(x, y, 12) }, []float32{0, 8, 8, 0}},
	} {
		points := surveyOf(48, c.z)
		if strings.HasSuffix(name, "cuts") {
			points = slices.DeleteFunc(points, func(p [3]float64) bool { return p[0] > 8 })
		}
		rows, _ := heights(t, names, points)
		for k, want := range c.want {
			if want >= 0 { // a wide plane is neither here nor there beside a pit or a step
				assert.InDelta(t, compress(want), rows[0][k], 0.06, "%s, channel %d", name, k)
			}
		}
	}
}

func TestHeightsDependOnNothingBeyondTheirReachNorOnTheOrder(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	for _, names := range []string{"above_plane_8", "above_opening_8", "above_plane_1,raised_4", "enclosed_2"} {
		// Whole heights make ties.
		points := surveyOf(50, func(x, y float64) float64 { return math.Round(10*math.Sin(x/9)*math.Cos(y/7) + 3*r.Float64()) })
		want, reach := heights(t, names, points)
		order := slices.DeleteFunc(r.Perm(len(points)), func(i int) bool { return max(math.Abs(points[i][0]), math.Abs(points[i][1])) > float64(8+reach) })
		var some [][3]float64
		for _, i := range order {
			some = append(some, points[i])
		}
		got, _ := heights(t, names, some)
		for k, i := range order {
			if max(math.Abs(points[i][0]), math.Abs(points[i][1])) < 8 {
				require.Equal(t, want[i], got[k], names)
			}
		}
	}
}

func TestASideMustBeAPowerOfTwo(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"raised_0", "above_plane_12", "enclosed_2048"} {
		_, err := Parse([]string{name})
		assert.ErrorContains(t, err, "power of two")
	}
}

func TestASievePicksTheLowestOfEachSquareInAnyOrder(t *testing.T) {
	t.Parallel()
	relief := NewRelief([]Channel{{Name: "above_opening_4", Divisor: 1}}, [3]float64{1, 1, 1})
	r, cells := rand.New(rand.NewPCG(3, 3)), []Cell{}
	for i := range int64(200 * 200) {
		cells = append(cells, Cell{i/200 - 100, i%200 - 100, r.Int64N(5)})
	}
	lowestOf := func(cells []Cell) map[[2]int64]Cell {
		lowest := map[[2]int64]Cell{}
		for _, c := range cells {
			square := [2]int64{c[0] >> 2, c[1] >> 2}
			if other, ok := lowest[square]; !ok || slices.Compare([]int64{c[2], c[0], c[1]}, []int64{other[2], other[0], other[1]}) < 0 {
				lowest[square] = c
			}
		}
		return lowest
	}
	sift := func(likely int) (picked []Cell) {
		sieve, held := relief.NewSieve(likely), map[int]Cell{}
		for _, c := range cells {
			slot, takes, evicts := sieve.Offer(&c, nil)
			if evicts {
				picked = append(picked, held[slot])
			}
			if takes {
				held[slot] = c
			}
		}
		return slices.AppendSeq(picked, maps.Values(held))
	}
	want, inLines := lowestOf(cells), sift(len(cells))
	assert.Equal(t, want, lowestOf(inLines))
	assert.Less(t, len(inLines), 2*len(want))
	r.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	assert.Equal(t, want, lowestOf(sift(0)))
}
