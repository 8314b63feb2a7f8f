package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/cloud/picture"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
)

func (r *cloudRun) write() (err error) {
	switch out := r.files.out; {
	case cloud.FormatOf(r.files.extension) == cloud.NPY:
		for i, path := range append([]string{out}, r.files.others...) {
			rows := func(w io.Writer) error { return r.result.WriteNPY(r.cmd.Context(), w, i) }
			if err := writeFile(r.cmd, path, rows); err != nil {
				return err
			}
		}
	case out != "":
		_, err = r.writeFlags.write(r.cmd, out, r.files.extension, r.result.Classified())
	}
	if err != nil || r.files.picture == "" {
		return err
	}
	return r.draw()
}

func (r *cloudRun) draw() error {
	const mostDrawn, drawnBytes = 3_000_000, 256 // more than the picture has pixels
	points := r.result.Points
	step := 1 + points/int(min(mostDrawn, max(sysmem.Room(r.maxMemory.limit(), 0)/drawnBytes, 1000)))
	c, err := r.classesOfEvery(step)
	if err != nil {
		return err
	}
	o := picture.Options{
		Title:    filepath.Base(r.cloud),
		Subtitle: fmt.Sprintf("%d points, classified by %s", points, filepath.Base(r.model)),
		Names:    r.classNames(),
	}
	if r.random() {
		o.Subtitle += ", whose weights are random: the classes mean nothing"
	}
	if step > 1 {
		o.Subtitle += fmt.Sprintf("; one in %d is drawn and counted", step)
	}
	img, err := picture.Draw(c, o)
	if err != nil {
		return err
	}
	return writePicture(r.cmd, r.files.picture, img)
}

// lasClasses names the usual codes of LAS.
var lasClasses = map[int]string{
	2: "ground", 3: "low vegetation", 4: "medium vegetation", 5: "high vegetation", 6: "building", 7: "low noise",
	9: "water", 10: "rail", 11: "road", 12: "overlap", 13: "guard wire", 14: "wire", 15: "pylon", 16: "insulator",
	17: "bridge", 18: "high noise",
}

// classNames names the model's codes, and those that a LAS file keeps.
func (r *cloudRun) classNames() map[int]string {
	names, own := map[int]string{}, map[int]string{}
	for _, class := range r.m.Metadata().Classes {
		own[class.WriteAs] = strings.TrimPrefix(own[class.WriteAs]+", "+class.Name, ", ")
	}
	if format := r.result.Source.Format; len(own) > 0 && (format == cloud.LAS || format == cloud.LAZ) {
		maps.Copy(names, lasClasses)
	}
	maps.Copy(names, own)
	return names
}

// classesOfEvery returns every step-th point, with the class that is written for it. Of a model with no classes
// that is the number of its channel.
func (r *cloudRun) classesOfEvery(step int) (*cloud.Cloud, error) {
	named, index := len(r.m.Metadata().Classes) > 0, 0
	var points [][3]float64
	var codes []uint32
	err := r.result.Each(func(part *cloud.Cloud, rows *model.Result) error {
		if !named {
			part = &cloud.Cloud{Points: part.Points}
		}
		classified, err := r.m.Classified(part, rows)
		if err != nil {
			return err
		}
		classes, err := classified.Attribute("classification")
		for i := (step - index%step) % step; err == nil && i < len(part.Points); i += step {
			points, codes = append(points, part.Points[i]), append(codes, uint32(classes.At(i)))
		}
		index += len(part.Points)
		return cmp.Or(err, r.cmd.Context().Err())
	})
	return (&cloud.Cloud{Points: points}).With(cloud.NewAttribute("classification", codes)), err
}
