package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/golattice/go-lattice/train/segment"
)

// evalReport is what eval prints. Its keys are kept for good.
type evalReport struct {
	scoreReport
	Classes []string     `json:"classes"`
	Files   []fileReport `json:"files"`
	// FileIoU is each class's mean over the files that label it.
	FileIoU map[string]float64 `json:"file_iou"`
}

type fileReport struct {
	Cloud string `json:"cloud"`
	scoreReport
}

type scoreReport struct {
	Points      int64              `json:"points"`
	Ignored     int64              `json:"ignored"`
	Accuracy    float64            `json:"accuracy"`
	MeanIoU     float64            `json:"miou"`
	IoU         map[string]float64 `json:"iou"`
	Confusion   [][]int64          `json:"confusion"`
	Allowed     []int64            `json:"allowed"`
	Disallowed  []int64            `json:"disallowed"`
	Calibration *float64           `json:"calibration_error"`
}

func newScoreReport(s *segment.Score) scoreReport {
	r := scoreReport{s.Points(), s.Ignored, s.Accuracy(), s.MeanIoU(), s.IoUByName(), s.Confusion, s.Allowed, s.Disallowed, nil}
	if gap, ok := s.CalibrationError(); ok {
		r.Calibration = &gap
	}
	return r
}

func newEvalReport(paths []string, scores []*segment.Score) evalReport {
	r, total := evalReport{FileIoU: segment.MeanOverClouds(scores)}, &segment.Score{}
	for i, s := range scores {
		r.Files = append(r.Files, fileReport{paths[i], newScoreReport(s)})
		_ = total.Merge(s) // one model made them all
	}
	r.scoreReport = newScoreReport(total)
	for _, class := range total.Classes {
		r.Classes = append(r.Classes, class.Name)
	}
	return r
}

func (r evalReport) write(w io.Writer) {
	if len(r.Files) > 1 {
		r.writeFiles(w)
	}
	fmt.Fprintf(w, "points\t%d", r.Points)
	if r.Ignored > 0 {
		fmt.Fprintf(w, ", and %d with another label, noise or no class", r.Ignored)
	}
	fmt.Fprintf(w, "\naccuracy\t%.4f\nmean IoU\t%.4f\n", r.Accuracy, r.MeanIoU)
	if r.Calibration != nil {
		fmt.Fprintf(w, "calibration error\t%.4f\n", *r.Calibration)
	}
	fmt.Fprintf(w, "\nlabel\tIoU")
	for _, name := range r.Classes {
		fmt.Fprintf(w, "\tas %s", printable(name))
	}
	for i, name := range r.Classes {
		fmt.Fprintf(w, "\n%s\t%s", printable(name), iouText(r.IoU, name))
		writeCounts(w, r.Confusion[i])
	}
	if slices.Max(r.Allowed)+slices.Max(r.Disallowed) > 0 {
		fmt.Fprintf(w, "\npartial, right\t")
		writeCounts(w, r.Allowed)
		fmt.Fprintf(w, "\npartial, wrong\t")
		writeCounts(w, r.Disallowed)
	}
	fmt.Fprintln(w)
}

// writeFiles shows the IoU of a class only in the files that label it.
func (r evalReport) writeFiles(w io.Writer) {
	fmt.Fprintf(w, "file\tpoints\taccuracy")
	for _, name := range r.Classes {
		fmt.Fprintf(w, "\t%s", printable(name))
	}
	for _, file := range r.Files {
		fmt.Fprintf(w, "\n%s\t%d\t%.4f", printable(file.Cloud), file.Points, file.Accuracy)
		for i, name := range r.Classes {
			text := "-"
			if slices.Max(file.Confusion[i]) > 0 {
				text = iouText(file.IoU, name)
			}
			fmt.Fprintf(w, "\t%s", text)
		}
	}
	fmt.Fprintf(w, "\nmean of the files\t\t")
	for _, name := range r.Classes {
		fmt.Fprintf(w, "\t%s", iouText(r.FileIoU, name))
	}
	fmt.Fprintf(w, "\n\n")
}

func iouText(all map[string]float64, name string) string {
	if iou, ok := all[name]; ok {
		return fmt.Sprintf("%.4f", iou)
	}
	return "-"
}

func writeCounts(w io.Writer, counts []int64) {
	for _, n := range counts {
		fmt.Fprintf(w, "\t%d", n)
	}
}
