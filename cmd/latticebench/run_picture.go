package main

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/cloud/picture"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/survey"
)

// thinned is some of a classified cloud's points, enough for a picture.
type thinned struct {
	points [][3]float64
	codes  []uint32
	of     int // the points of the cloud
	format cloud.Format
}

// drawnStep returns how many of a cloud's points one in a picture stands for.
func (f *runFlags) drawnStep(points int64) int {
	const mostDrawn, drawnBytes = 3_000_000, 256 // more than the picture has pixels
	return int(1 + points/min(mostDrawn, max(sysmem.Room(f.maxMemory.limit(), 0)/drawnBytes, 1000)))
}

func thin(classified cloud.Chunks, step int) (t thinned, err error) {
	err = classified(func(part *cloud.Cloud) error {
		classes, err := part.Attribute("classification")
		for i := (step - t.of%step) % step; err == nil && i < len(part.Points); i += step {
			t.points, t.codes = append(t.points, part.Points[i]), append(t.codes, uint32(classes.At(i)))
		}
		t.of, t.format = t.of+len(part.Points), part.Source.Format
		return err
	})
	return t, err
}

// classes returns the points with the classes that are written for them. Of a model with no classes those are the
// numbers of its channels.
func (r *cloudRun) classes() cloud.Chunks {
	named := len(r.m.Metadata().Classes) > 0
	return func(visit func(*cloud.Cloud) error) error {
		return r.result.Each(func(part *cloud.Cloud, rows *model.Result) error {
			if !named {
				part = &cloud.Cloud{Points: part.Points}
			}
			classified, err := r.m.Classified(part, rows)
			if err != nil {
				return err
			}
			return cmp.Or(visit(classified), r.cmd.Context().Err())
		})
	}
}

func (r *cloudRun) draw() error {
	step := r.drawnStep(int64(r.result.Points))
	t, err := thin(r.classes(), step)
	if err != nil {
		return err
	}
	return r.drawClasses(r.cmd, r.m, r.files.picture, filepath.Base(r.cloud), t, step)
}

func (f *runFlags) drawClasses(cmd *cobra.Command, m *model.Model, path, title string, t thinned, step int) error {
	o := picture.Options{
		Title:    title,
		Subtitle: fmt.Sprintf("%d points, classified by %s", t.of, filepath.Base(f.model)),
		Names:    classNames(m, t.format),
	}
	if f.random() {
		o.Subtitle += ", whose weights are random: the classes mean nothing"
	}
	if step > 1 {
		o.Subtitle += fmt.Sprintf("; one in %d is drawn and counted", step)
	}
	img, err := picture.Draw((&cloud.Cloud{Points: t.points}).With(cloud.NewAttribute("classification", t.codes)), o)
	if err != nil {
		return err
	}
	return writePicture(cmd, path, img)
}

// lasClasses names the usual codes of LAS.
var lasClasses = map[int]string{
	2: "ground", 3: "low vegetation", 4: "medium vegetation", 5: "high vegetation", 6: "building", 7: "low noise",
	9: "water", 10: "rail", 11: "road", 12: "overlap", 13: "guard wire", 14: "wire", 15: "pylon", 16: "insulator",
	17: "bridge", 18: "high noise",
}

// classNames names the model's codes, and those that a LAS file keeps.
func classNames(m *model.Model, format cloud.Format) map[int]string {
	names, own := map[int]string{}, map[int]string{}
	for _, class := range m.Metadata().Classes {
		own[class.WriteAs] = strings.TrimPrefix(own[class.WriteAs]+", "+class.Name, ", ")
	}
	if len(own) > 0 && (format == cloud.LAS || format == cloud.LAZ) {
		maps.Copy(names, lasClasses)
	}
	maps.Copy(names, own)
	return names
}

// wholePicture gathers the one picture of a survey.
type wholePicture struct {
	path  string
	step  int
	files []thinned
}

// add may be called for different files at once.
func (w *wholePicture) add(file int, classified cloud.Chunks) (err error) {
	w.files[file], err = thin(classified, w.step)
	return err
}

// drawWhole takes the classes of a file that was done already from its output.
func (r *runner) drawWhole(m *model.Model) error {
	w := r.whole
	if w == nil {
		return nil
	}
	var all thinned
	drawn := 0
	for _, o := range r.outcomes {
		if o.State == survey.Skipped {
			written := cloud.ReadChunks(r.jobs[o.File].files.out, cloud.WithStore(storeOf(r.cmd)), cloud.WithContext(r.cmd.Context()))
			if err := w.add(o.File, written); err != nil {
				return err
			}
		}
		if t := w.files[o.File]; o.State != survey.Failed {
			all = thinned{append(all.points, t.points...), append(all.codes, t.codes...), all.of + t.of, t.format}
			drawn++
		}
	}
	if w.files = nil; drawn == 0 {
		return nil
	}
	title := fmt.Sprintf("%s: %d files", filepath.Base(store.Dir(r.jobs[0].cloud)), drawn)
	return r.drawClasses(r.cmd, m, w.path, title, all, w.step)
}
