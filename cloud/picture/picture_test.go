package picture

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func labelled(points [][3]float64, codes []uint8) *cloud.Cloud {
	return &cloud.Cloud{Points: points, Attributes: []cloud.Attribute{cloud.NewAttribute("classification", codes)}}
}

// reddish tells a building's colour from the ground's, however they are shaded.
func reddish(c color.RGBA) bool { return int(c.R) > 2*int(c.G) }

func TestARoofIsDrawnWhereItIsAndHidesTheGround(t *testing.T) {
	t.Parallel()
	var points [][3]float64
	var codes []uint8
	for i := range 120 * 80 {
		x, y := float64(i%120), float64(i/120)
		if x >= 80 && y >= 40 { // in the north-east
			points, codes = append(points, [3]float64{770000 + x, 6277000 + y, 20}), append(codes, 6)
		}
		points, codes = append(points, [3]float64{770000 + x, 6277000 + y, 0}), append(codes, 2)
	}
	points, codes = append(points, [3]float64{}, [3]float64{math.NaN()}), append(codes, 2, 2)
	c := labelled(points, codes)
	img := kit.Must(Draw(c, Options{Names: map[int]string{2: "Ground", 6: "building"}}))

	s := newScene(points, c.Attributes[0])
	assert.Equal(t, []int{1, len(points) - 1}, []int{s.hidden, s.finite})
	top, side := s.views()
	var roof [2]image.Rectangle
	for i, y0 := range []int{headHeight + labelHeight, headHeight + 2*labelHeight + top.height + margin/2} {
		for y := range []int{top.height, side.height}[i] {
			for x := range viewWidth {
				if reddish(img.RGBAAt(margin+x, y0+y)) {
					roof[i] = roof[i].Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
	}
	scale := top.scale[0]
	assert.InDelta(t, viewWidth/2+(770080-(s.lo[0]+s.hi[0])/2)*scale, roof[0].Min.X, 6)
	assert.InDelta(t, float64(top.height)/2-(6277040-(s.lo[1]+s.hi[1])/2)*scale, roof[0].Max.Y, 6)
	assert.InDelta(t, 39*scale, roof[0].Dx(), 12)
	assert.InDelta(t, roof[0].Min.X, roof[1].Min.X, 6)
	assert.Less(t, roof[1].Max.Y, side.height/2)
	assert.Equal(t, rgb(0xe0603f), img.RGBAAt(2*margin+viewWidth+5, headHeight+labelHeight+rowHeight+5), "the legend's second row")
}

func TestCloudsWithNoExtentOrTooMuch(t *testing.T) {
	t.Parallel()
	for _, points := range [][][3]float64{nil, {{1, 2, 3}}, {{}, {0, 0, 5}}, {{}, {5e-324, 0, 0}}, {{-1e29, 0, 0}, {1e29, 1e-20, 1e-20}}, {{math.Inf(1)}}} {
		img := kit.Must(Draw(labelled(points, make([]uint8, len(points))), Options{}))
		assert.Less(t, img.Bounds().Dy(), 2000)
	}
	require.ErrorIs(t, kit.Err(Draw(&cloud.Cloud{}, Options{})), cloud.ErrNoAttribute)
}
