// Package picture draws a classified cloud from the top and from the side, with a legend, or a scan with
// the boxes of a detector.
package picture

import (
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/atomicfile"
)

// Options label a picture.
type Options struct {
	Title, Subtitle string
	// Names names the codes of the classification. Familiar names, such as "ground",
	// "vegetation" and "building", get familiar colours. Other codes are shown by number.
	Names map[int]string
}

func (o Options) name(code int) string { return cmp.Or(o.Names[code], fmt.Sprint("class ", code)) }

// The layout, in pixels.
const (
	margin      = 36
	viewWidth   = 1200
	legendWidth = 300
	headHeight  = 104
	labelHeight = 34
	maxTop      = 1000
	maxSide     = 460
)

// Draw colours each point by its attribute "classification", and shades it by depth. Points
// that are not finite are left out, and so are a few far ones that would shrink the rest
// to a speck; the picture counts both.
func Draw(c *cloud.Cloud, o Options) (*image.RGBA, error) {
	if c == nil {
		return nil, fmt.Errorf("%w: it is nil", cloud.ErrCorrupt)
	}
	labels, err := c.Attribute("classification")
	if err != nil {
		return nil, err
	}
	s := newScene(c.Points, labels)
	colours := paletteFor(s.codes(), o.Names)
	top, side := s.views()
	p, err := newPage(3*margin+viewWidth+legendWidth, max(headHeight+2*labelHeight+top.height+side.height+2*margin, legendHeight(len(s.counts))))
	if err != nil {
		return nil, err
	}
	p.heading(o)
	y, radius := headHeight, 0.0
	for _, v := range []view{top, side} {
		p.caption(y, v)
		radius = v.render(p.RGBA, image.Pt(margin, y+labelHeight), s, colours, 0.8*radius)
		y += labelHeight + v.height + margin/2
	}
	p.legend(2*margin+viewWidth, headHeight+labelHeight, s, colours, o)
	return p.RGBA, nil
}

// WriteFile is [Draw] to a PNG file, which appears whole or not at all.
func WriteFile(path string, c *cloud.Cloud, o Options) error {
	img, err := Draw(c, o)
	if err != nil {
		return err
	}
	return writePNG(path, img)
}

func writePNG(path string, img image.Image) error {
	return atomicfile.Write(path, func(w io.Writer) error { return png.Encode(w, img) })
}
