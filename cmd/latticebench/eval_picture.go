package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/cloud/picture"
)

// mistakes gathers a cloud's points for a picture of where a model is wrong.
type mistakes struct {
	points [][3]float64
	// marks has 0 for a point that is not wrong, and otherwise 1 more than the class that it was given.
	marks      []uint32
	seen, step int
}

func (m *mistakes) observe(p [3]float64, class int, wrong bool) {
	const mostDrawn = 1 << 21 // more than the picture has pixels
	m.step = max(m.step, 1)
	if m.seen++; (m.seen-1)%m.step != 0 {
		return
	}
	mark := uint32(0)
	if wrong {
		mark = uint32(class + 1)
	}
	if m.points, m.marks = append(m.points, p), append(m.marks, mark); len(m.points) < mostDrawn {
		return
	}
	for i := range mostDrawn / 2 {
		m.points[i], m.marks[i] = m.points[2*i], m.marks[2*i]
	}
	m.points, m.marks, m.step = m.points[:mostDrawn/2], m.marks[:mostDrawn/2], 2*m.step
}

func (m *mistakes) draw(cmd *cobra.Command, path, name, model string, classes []artifact.Class) error {
	o := picture.Options{
		Title: filepath.Base(name), Subtitle: "where " + filepath.Base(model) + " is wrong",
		Names: map[int]string{0: "right, or no label"},
	}
	for i, class := range classes {
		o.Names[i+1] = "taken for " + class.Name
	}
	if m.step > 1 {
		o.Subtitle += fmt.Sprintf("; one point in %d is drawn and counted", m.step)
	}
	img, err := picture.Draw((&cloud.Cloud{Points: m.points}).With(cloud.NewAttribute("classification", m.marks)), o)
	if err != nil {
		return err
	}
	return writePicture(cmd, path, img)
}
