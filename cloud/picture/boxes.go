package picture

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"maps"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/vector"

	"github.com/golattice/go-lattice/cloud"
)

// Box is an object as it is seen from above.
type Box struct {
	// Label is a key of [Options.Names].
	Label int
	Score float64
	// X and Y are its middle. Its Length lies along its heading, which Yaw turns from +x to +y, in radians.
	X, Y, Length, Width, Yaw float64
}

// outline returns its corners, the front two first, and then its middle and the middle of its front.
func (b Box) outline() (points [6][3]float64) {
	sin, cos := math.Sincos(b.Yaw)
	for i, side := range [6][2]float64{{1, -1}, {1, 1}, {-1, 1}, {-1, -1}, {0, 0}, {1, 0}} {
		along, across := side[0]*b.Length/2, side[1]*b.Width/2
		points[i] = [3]float64{b.X + along*cos - across*sin, b.Y + along*sin + across*cos}
	}
	return points
}

const (
	heightShades = 8
	labelledMost = 60 // boxes; more would hide the scene
)

// DrawBoxes draws a cloud from above, darker where it is higher, and on it each box with its heading, class
// and score. The boxes go best first, since only the first 60 have their words.
func DrawBoxes(c *cloud.Cloud, boxes []Box, o Options) (*image.RGBA, error) {
	if c == nil {
		return nil, fmt.Errorf("%w: it is nil", cloud.ErrCorrupt)
	}
	s := newScene(c.Points, shadesOf(c.Points))
	counts := map[int]int{}
	for _, b := range boxes {
		counts[b.Label]++
		s.include(b.outline())
	}
	top, _ := s.views()
	p, err := newPage(3*margin+viewWidth+legendWidth, max(headHeight+labelHeight+top.height+margin, legendHeight(len(counts))))
	if err != nil {
		return nil, err
	}
	p.heading(o)
	p.caption(headHeight, top)
	corner := image.Pt(margin, headHeight+labelHeight)
	top.render(p.RGBA, corner, s, greys(), 0)

	colours := paletteFor(slices.Collect(maps.Keys(counts)), o.Names)
	panel := &page{p.SubImage(image.Rectangle{corner, corner.Add(image.Pt(viewWidth, top.height))}).(*image.RGBA), p.small, p.normal, p.large}
	var places, labels []image.Rectangle
	for _, b := range boxes {
		places = append(places, panel.box(b, func(point [3]float64) [2]float64 { return top.pixel(s, point) }, colours[b.Label]))
	}
	for i, b := range boxes[:min(len(boxes), labelledMost)] {
		words := fmt.Sprintf("%s %.2f", o.name(b.Label), b.Score)
		labels = append(labels, panel.label(places[i], words, colours[b.Label], labels, places))
	}
	p.boxLegend(2*margin+viewWidth, corner.Y, counts, colours, o)
	return p.RGBA, nil
}

// WriteBoxes is [DrawBoxes] to a PNG file, which appears whole or not at all.
func WriteBoxes(path string, c *cloud.Cloud, boxes []Box, o Options) error {
	img, err := DrawBoxes(c, boxes, o)
	if err != nil {
		return err
	}
	return writePNG(path, img)
}

// shadesOf numbers the points by their heights.
func shadesOf(points [][3]float64) cloud.Attribute {
	shades := make([]uint8, len(points))
	s := newScene(points, cloud.NewAttribute("shade", shades))
	for i, p := range points {
		if share := (p[2] - s.lo[2]) / (s.hi[2] - s.lo[2]); share > 0 {
			shades[i] = uint8(min(share*heightShades, heightShades-1))
		}
	}
	return s.labels
}

func greys() map[int]color.RGBA {
	colours := map[int]color.RGBA{}
	for shade := range heightShades {
		level := uint8(215 - 16*shade)
		colours[shade] = color.RGBA{level, level + 3, level + 8, math.MaxUint8}
	}
	return colours
}

// include widens the scene in x and y.
func (s *scene) include(points [6][3]float64) {
	for _, p := range points {
		for axis := 0; axis < 2 && drawable(p); axis++ {
			s.lo[axis], s.hi[axis] = min(s.lo[axis], p[axis]), max(s.hi[axis], p[axis])
		}
	}
}

// pixel returns where a point lies, from the view's top left corner.
func (v view) pixel(s *scene, p [3]float64) [2]float64 {
	var offsets [2]float64
	for k, axis := range v.axes[:2] {
		offsets[k] = (p[axis] - (s.lo[axis]+s.hi[axis])/2) * v.signs[k] * v.scale[k]
	}
	return [2]float64{viewWidth/2 + offsets[0], float64(v.height)/2 - offsets[1]}
}

// box returns the pixels that it lies in, which are none if it cannot be drawn.
func (p *page) box(b Box, pixelOf func([3]float64) [2]float64, c color.RGBA) (around image.Rectangle) {
	const pen = 2
	var pixels [6][2]float64
	for i, point := range b.outline() {
		if !drawable(point) {
			return image.Rectangle{}
		}
		pixels[i] = pixelOf(point)
		around = around.Union(image.Rect(-pen, -pen, pen, pen).Add(image.Pt(int(pixels[i][0]), int(pixels[i][1]))))
	}
	shape := vector.NewRasterizer(around.Dx(), around.Dy())
	for _, ends := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}} {
		stroke(shape, pixels[ends[0]], pixels[ends[1]], pen, around.Min)
	}
	mask := image.NewAlpha(shape.Bounds())
	shape.Draw(mask, mask.Bounds(), image.Opaque, image.Point{})
	around = around.Add(p.Bounds().Min)
	draw.DrawMask(p, around, image.NewUniform(c), image.Point{}, mask, image.Point{}, draw.Over)
	return around
}

// stroke adds a line with square ends to a shape whose corner is at origin.
func stroke(shape *vector.Rasterizer, from, to [2]float64, width float64, origin image.Point) {
	sin, cos := math.Sincos(math.Atan2(to[1]-from[1], to[0]-from[0]))
	at := func(end [2]float64, along, across float64) (x, y float32) {
		x = float32(end[0] - float64(origin.X) + width/2*(along*cos-across*sin))
		y = float32(end[1] - float64(origin.Y) + width/2*(along*sin+across*cos))
		return x, y
	}
	shape.MoveTo(at(from, -1, -1))
	shape.LineTo(at(to, 1, -1))
	shape.LineTo(at(to, 1, 1))
	shape.LineTo(at(from, -1, 1))
	shape.ClosePath()
}

// label writes beside a box, and returns where. It covers no other label, and if it can, no box.
func (p *page) label(box image.Rectangle, words string, c color.RGBA, labels, boxes []image.Rectangle) image.Rectangle {
	const height, inset, widest = 18, 3, 240
	width := min(font.MeasureString(p.small, words).Ceil(), widest) + 2*inset
	left, above := box.Max.X-width, box.Min.Y-height
	corners := []image.Point{
		{box.Min.X, above}, {box.Min.X, box.Max.Y}, {left, above}, {left, box.Max.Y}, {box.Max.X, box.Min.Y}, {box.Min.X - width, box.Min.Y},
	}
	for _, taken := range [][]image.Rectangle{slices.Concat(labels, boxes), labels} {
		for _, corner := range corners {
			place := image.Rectangle{corner, corner.Add(image.Pt(width, height))}
			if !box.Empty() && place.In(p.Bounds()) && !slices.ContainsFunc(taken, place.Overlaps) {
				p.fill(place, c)
				p.text(corner.X+inset, place.Max.Y-4, p.small, readableOn(c), words, widest)
				return place
			}
		}
	}
	return image.Rectangle{}
}

func readableOn(c color.RGBA) color.RGBA {
	if color.GrayModel.Convert(c).(color.Gray).Y > 150 {
		return ink
	}
	return paper
}

func (p *page) boxLegend(x, y int, counts map[int]int, colours map[int]color.RGBA, o Options) {
	labels := slices.Sorted(maps.Keys(counts))
	for _, label := range labels[:min(len(labels), legendRows)] {
		p.legendRow(x, y, colours[label], o.name(label), fmt.Sprint(counts[label]))
		y += rowHeight
	}
	hint := "a line leads to a box's front"
	if len(labels) == 0 {
		hint = "no boxes"
	}
	p.text(x, y+26, p.normal, faint, hint, legendWidth+margin)
}
