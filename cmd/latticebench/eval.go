package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

type evalFlags struct {
	deviceFlags
	readFlags
	modelFlags
	maxMemory memoryFlag
}

// evalReport is what eval prints. Its keys are kept for good.
type evalReport struct {
	Points    int64              `json:"points"`
	Ignored   int64              `json:"ignored"`
	Accuracy  float64            `json:"accuracy"`
	MeanIoU   float64            `json:"miou"`
	IoU       map[string]float64 `json:"iou"`
	Classes   []string           `json:"classes"`
	Confusion [][]int64          `json:"confusion"`
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "eval CLOUD...",
		Short:   "Score a model against the labels of clouds",
		Example: "  latticebench eval tile.laz --model my-model",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.run,
	}
	f.deviceFlags.register(cmd)
	f.readFlags.register(cmd)
	f.modelFlags.register(cmd)
	f.units.register(cmd)
	f.maxMemory.register(cmd)
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.deviceFlags.check(), f.readFlags.check(cmd), f.modelFlags.check(cmd)); err != nil {
		return err
	}
	paths, err := expand(args)
	if err != nil {
		return failed(err)
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	clouds := f.allChunks(cmd, paths, f.threads)
	var s *segment.Score
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) (err error) {
		s, err = f.score(cmd, d, paths, clouds)
		return err
	}); err != nil {
		return err
	}
	report := evalReport{s.Points(), s.Ignored, s.Accuracy(), s.MeanIoU(), s.IoUByName(), nil, s.Confusion}
	for _, class := range s.Classes {
		report.Classes = append(report.Classes, class.Name)
	}
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, report.write)
}

// score stops at a bad file, since a score of the others would pass for one of all.
func (f *evalFlags) score(cmd *cobra.Command, d *tensor.Device, paths []string, clouds []cloud.Chunks) (*segment.Score, error) {
	m, err := f.compile(cmd, d, f.precision, &f.maxMemory, clouds)
	if err != nil {
		return nil, err
	}
	s := &segment.Score{}
	return s, failed(withProgress(cmd, "clouds", len(paths), func(show func(int, string)) error {
		for i, path := range paths {
			if err := s.AddChunks(cmd.Context(), m, clouds[i]); err != nil {
				return blame(path, err)
			}
			warn(cmd, path, s.Notes)
			show(i+1, "")
		}
		return nil
	}))
}

func (r evalReport) write(w io.Writer) {
	fmt.Fprintf(w, "points\t%d", r.Points)
	if r.Ignored > 0 {
		fmt.Fprintf(w, ", and %d with another label, noise or no class", r.Ignored)
	}
	fmt.Fprintf(w, "\naccuracy\t%.4f\nmean IoU\t%.4f\n\nlabel\tIoU", r.Accuracy, r.MeanIoU)
	for _, name := range r.Classes {
		fmt.Fprintf(w, "\tas %s", printable(name))
	}
	for i, name := range r.Classes {
		text := "-"
		if iou, ok := r.IoU[name]; ok {
			text = fmt.Sprintf("%.4f", iou)
		}
		fmt.Fprintf(w, "\n%s\t%s", printable(name), text)
		for _, n := range r.Confusion[i] {
			fmt.Fprintf(w, "\t%d", n)
		}
	}
	fmt.Fprintln(w)
}
