package picture_test

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/cloud/picture"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// extentOf returns the pixels of the view that have a colour.
func extentOf(img *image.RGBA, c color.RGBA) (r image.Rectangle) {
	for y := range img.Bounds().Dy() {
		for x := range 1240 {
			if img.RGBAAt(x, y) == c {
				r = r.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return r
}

func TestABoxIsDrawnWhereItLiesWithItsHeadingAndItsWords(t *testing.T) {
	t.Parallel()
	// 58.8 m across the view are 20 pixels a metre, about its middle at 636, 350.
	c := &cloud.Cloud{Points: [][3]float64{{-29.4, -10, 0}, {29.4, 10, 1}, {math.NaN(), 0, 0}}}
	blue, box := color.RGBA{0x3f, 0x6f, 0xd1, 0xff}, picture.Box{Score: 0.5, X: 10, Y: -5, Length: 4, Width: 2, Yaw: math.Pi / 2}
	img := kit.Must(picture.DrawBoxes(c, []picture.Box{box, {X: math.Inf(1)}}, picture.Options{Names: map[int]string{0: "car"}}))
	drawn := extentOf(img, blue)
	assert.InDelta(t, 636+200-20, drawn.Min.X, 2)
	assert.InDelta(t, 350+100+40, drawn.Max.Y, 2)
	assert.InDelta(t, 350+100-40-20, drawn.Min.Y, 2, "the label is above it")
	assert.Equal(t, blue, img.RGBAAt(836, 430), "the heading leads up")
	assert.NotEqual(t, blue, img.RGBAAt(836, 470))

	assert.Empty(t, extentOf(kit.Must(picture.DrawBoxes(&cloud.Cloud{}, nil, picture.Options{})), blue))
}
