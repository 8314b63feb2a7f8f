package picture

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// page draws what is around the views.
type page struct {
	*image.RGBA
	small, normal, large font.Face
}

func newPage(width, height int) (*page, error) {
	regular, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	small, errSmall := opentype.NewFace(regular, &opentype.FaceOptions{Size: 14, DPI: 72})
	normal, errNormal := opentype.NewFace(regular, &opentype.FaceOptions{Size: 19, DPI: 72})
	large, errLarge := opentype.NewFace(regular, &opentype.FaceOptions{Size: 28, DPI: 72})
	p := &page{image.NewRGBA(image.Rect(0, 0, width, height)), small, normal, large}
	p.fill(p.Bounds(), paper)
	return p, cmp.Or(errSmall, errNormal, errLarge)
}

func (p *page) fill(r image.Rectangle, c color.RGBA) {
	draw.Draw(p, r, image.NewUniform(c), image.Point{}, draw.Src)
}

// text shortens what is wider than room. y is the baseline.
func (p *page) text(x, y int, face font.Face, c color.RGBA, text string, room int) {
	for letters := []rune(text); len(letters) > 1 && font.MeasureString(face, text).Ceil() > room; {
		letters = letters[:min(len(letters)-1, room)]
		text = string(letters) + "…"
	}
	(&font.Drawer{Dst: p, Src: image.NewUniform(c), Face: face, Dot: fixed.P(x, y)}).DrawString(text)
}

func (p *page) textEndingAt(x, y int, c color.RGBA, text string) {
	p.text(x-font.MeasureString(p.normal, text).Ceil(), y, p.normal, c, text, viewWidth)
}

func (p *page) heading(o Options) {
	p.text(margin, margin+14, p.large, ink, o.Title, viewWidth+legendWidth)
	p.text(margin, margin+44, p.normal, faint, o.Subtitle, viewWidth+legendWidth)
}

// caption goes at y, above a view.
func (p *page) caption(y int, v view) {
	p.text(margin, y+labelHeight-12, p.normal, ink, v.caption, viewWidth)
	p.scaleBar(margin+viewWidth, y+labelHeight-12, v.scale[0])
}

// scaleBar has no unit, since a cloud does not say what its own is.
func (p *page) scaleBar(right, y int, scale float64) {
	length := roundNumber(200 / scale)
	left := right - int(length*scale)
	p.fill(image.Rect(left, y-2, right, y), ink)
	p.fill(image.Rect(left, y-9, left+2, y), ink)
	p.fill(image.Rect(right-2, y-9, right, y), ink)
	p.textEndingAt(left-10, y, ink, fmt.Sprintf("%.6g", length))
}

const legendRows, rowHeight = 20, 32

func legendHeight(classes int) int {
	return headHeight + labelHeight + (min(classes, legendRows)+4)*rowHeight + margin
}

func (p *page) legendRow(x, y int, c color.RGBA, name, amount string) {
	p.fill(image.Rect(x, y, x+22, y+22), c)
	p.text(x+34, y+18, p.normal, ink, name, legendWidth-110)
	p.textEndingAt(x+legendWidth, y+18, faint, amount)
}

func (p *page) legend(x, y int, s *scene, colours map[int]color.RGBA, o Options) {
	codes := s.codes()
	listed := slices.Sorted(slices.Values(codes[:min(len(codes), legendRows)]))
	for _, code := range listed {
		p.legendRow(x, y, colours[code], o.name(code), fmt.Sprintf("%.1f%%", 100*float64(s.counts[code])/float64(s.finite)))
		y += rowHeight
	}
	for _, note := range []struct {
		count int
		text  string
	}{
		{len(codes) - len(listed), "rarer classes are not listed"}, {s.hidden, "far points are not drawn"}, {len(s.points) - s.finite, "points are not finite"},
	} {
		if note.count > 0 {
			p.text(x, y+26, p.normal, faint, fmt.Sprint(note.count, " ", note.text), legendWidth+margin)
			y += rowHeight
		}
	}
}
