package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
)

func (f *runFlags) printReports(cmd *cobra.Command, reports []runReport, several bool) error {
	switch {
	case f.json && several:
		return printJSON(cmd, reports)
	case f.json:
		return printJSON(cmd, reports[0])
	}
	return printTable(cmd, func(w io.Writer) {
		for i, r := range reports {
			if i > 0 {
				fmt.Fprintln(w)
			}
			switch {
			case r.AlreadyDone:
				fmt.Fprintf(w, "cloud\t%s: already done\n", r.Cloud)
			case r.together:
				fmt.Fprintf(w, "cloud\t%s: %d points, %d voxels\n", r.Cloud, r.Points, r.Voxels)
				printFiles(w, r)
			case r.totals != nil:
				r.totals.print(w, r)
			default:
				f.printCloud(w, r)
			}
		}
		printSurvey(w, reports)
	})
}

func (f *runFlags) printCloud(w io.Writer, r runReport) {
	frames, s := "one cold frame", r.StagesMS
	if f.repeat > 0 {
		frames = fmt.Sprintf("median of %d", r.Frames)
	}
	if r.Tiles > 1 {
		frames = fmt.Sprintf("in %d tiles", r.Tiles)
	}
	fmt.Fprintf(w, "cloud\t%s: %d points, %d voxels\n", r.Cloud, r.Points, r.Voxels)
	if r.Noise > 0 {
		fmt.Fprintf(w, "noise\t%d points are withheld or marked as noise: they are no input, and keep their classes\n", r.Noise)
	}
	if f.random() {
		r.Model += fmt.Sprintf(" at width %g, with %s weights", r.Width, r.Weights)
	}
	fmt.Fprintf(w, "model\t%s: %.1f GFLOP\n", r.Model, r.GFLOP)
	printDevice(w, r)
	fmt.Fprintf(w, "frame\t%.1f ms (%s)  %s\n", r.FrameMS, frames, rate(r.GFLOP, r.FrameMS))
	fmt.Fprintf(w, "stages\tvoxelize %.1f, maps %.1f, network %.1f, output %.1f ms\n", s.Voxelize, s.Maps, s.Network, s.Output)
	if r.Tiles > 1 {
		fmt.Fprintf(w, "in all\t%.1f s, with reading and writing: %.0f points a second\n", r.Seconds, float64(r.Points)/r.Seconds)
	}
	for _, o := range r.Outputs {
		fmt.Fprintf(w, "result\t%v\n", o)
	}
	if r.Detections != nil {
		fmt.Fprintf(w, "boxes\t%d\n", *r.Detections)
	}
	printFiles(w, r)
	printBoxes(w, r.Boxes)
	printLayers(w, r.Layers)
}

// printSurvey sums up the files that were run with their neighbours.
func printSurvey(w io.Writer, reports []runReport) {
	files, all := 0, runReport{}
	for _, r := range reports {
		if r.together {
			r.Points, r.GFLOP, r.Seconds = r.Points+all.Points, r.GFLOP+all.GFLOP, r.Seconds+all.Seconds
			files, all = files+1, r
		}
	}
	if files == 0 {
		return
	}
	fmt.Fprintf(w, "\nsurvey\t%d files, %d points\nmodel\t%s: %.1f GFLOP\n", files, all.Points, all.Model, all.GFLOP)
	printDevice(w, all)
	fmt.Fprintf(w, "in all\t%.1f s, with reading and writing: %.0f points a second\n", all.Seconds, float64(all.Points)/all.Seconds)
}

func printDevice(w io.Writer, r runReport) {
	fmt.Fprintf(w, "device\t%s, %s, %s, threads: %d\n", r.Backend, r.ISA, r.Precision, r.Threads)
}

func printFiles(w io.Writer, r runReport) {
	switch {
	case r.Out == "":
	case isTensorFile(r.Out), r.Detections != nil:
		fmt.Fprintf(w, "output\t%s\n", r.Out)
	case cloud.FormatOf(r.Out) == cloud.NPY:
		fmt.Fprintf(w, "output\t%s: %d rows of %d\n", r.Out, r.Points, r.Channels)
	default:
		fmt.Fprintf(w, "output\t%s: the points with their classes\n", r.Out)
	}
	for _, path := range r.Others {
		fmt.Fprintf(w, "output\t%s\n", path)
	}
	if r.Picture != "" {
		fmt.Fprintf(w, "picture\t%s\n", r.Picture)
	}
}

func printBoxes(w io.Writer, boxes []detect.Box) {
	if len(boxes) > 0 {
		fmt.Fprintln(w, "\nclass\tscore\t      x\t      y\t      z\tlength\t width\theight\t  yaw")
	}
	for _, b := range boxes {
		fmt.Fprintf(w, "%s\t%5.3f\t%7.2f\t%7.2f\t%7.2f\t%6.2f\t%6.2f\t%6.2f\t%5.2f\n",
			printable(b.Class), b.Score, b.Center[0], b.Center[1], b.Center[2], b.Size[0], b.Size[1], b.Size[2], b.Yaw)
	}
}

// totals sums up the frames of a recording.
type totals struct {
	first         runReport
	frameMS       []float64
	points, boxes int
	seconds       float64
}

// add returns r as the last frame so far.
func (t *totals) add(r runReport) runReport {
	if t.frameMS == nil {
		t.first = r
	}
	t.frameMS = append(t.frameMS, r.FrameMS)
	t.points += r.Points
	t.seconds += r.Seconds
	if r.Detections != nil {
		t.boxes += *r.Detections
	}
	r.totals = t
	return r
}

func (t *totals) print(w io.Writer, last runReport) {
	frames := len(t.frameMS)
	slices.Sort(t.frameMS)
	fmt.Fprintf(w, "recording\t%s: %d frames, %d points\nmodel\t%s\n", last.Cloud, frames, t.points, last.Model)
	printDevice(w, last)
	fmt.Fprintf(w, "frame\t%.1f ms (median of %d)\n", t.frameMS[frames/2], frames)
	fmt.Fprintf(w, "in all\t%.1f s, with reading and writing\n", t.seconds)
	if last.Detections != nil {
		fmt.Fprintf(w, "boxes\t%d\n", t.boxes)
	}
	for _, files := range [][3]string{{"output", t.first.Out, last.Out}, {"picture", t.first.Picture, last.Picture}} {
		if files[1] != "" {
			fmt.Fprintf(w, "%s\t%s\n", files[0], strings.Join(slices.Compact(files[1:]), " to "))
		}
	}
}
