package main

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/golattice/go-lattice/bench"
)

// labels names each result, with the parts of its setting that vary in the report.
func labels(results []bench.Result) []string {
	parts := func(s bench.Setting) []string {
		return []string{printable(s.Cloud), fmt.Sprint(s.Voxels, " voxels"), s.Backend, fmt.Sprint("threads: ", s.Threads), s.DType}
	}
	names := make([]string, len(results))
	for i, r := range results {
		words := []string{r.Name}
		for at, part := range parts(r.Setting) {
			if slices.ContainsFunc(results, func(other bench.Result) bool { return parts(other.Setting)[at] != part }) {
				words = append(words, part)
			}
		}
		names[i] = strings.Join(words, ", ")
	}
	return names
}

func compared(r bench.Result) bool { return r.TimesAsFast > 0 }

func printBench(w io.Writer, report *bench.Report) {
	e := report.Environment
	fmt.Fprintf(w, "%s: %d points, %d voxels of size %g\n", printable(report.Cloud), report.Points, report.Voxels, report.VoxelSize)
	fmt.Fprintf(w, "%s, %s: %s\n", e.Backend, e.DType, e.Hardware)
	if e.PeakGFLOPS > 0 {
		fmt.Fprintf(w, "measured peaks: %g GFLOP/s, ", e.PeakGFLOPS)
		if e.PeakInt8GOPS > 0 {
			fmt.Fprintf(w, "%g GOP/s in int8, ", e.PeakInt8GOPS)
		}
		fmt.Fprintf(w, "%g GB/s\n", e.BandwidthGBS)
	}
	fmt.Fprintf(w, "\ncase\t median ms\t    p90 ms\t runs\t allocs\trate\tshare of limit\t")
	if slices.ContainsFunc(report.Results, compared) {
		fmt.Fprintf(w, "  other ms\ttimes as fast")
	}
	for i, label := range labels(report.Results) {
		r, share := report.Results[i], ""
		if r.Limit != "" {
			share = fmt.Sprintf("%3.0f%% of %s", 100*r.Share, r.Limit)
		}
		fmt.Fprintf(w, "\n%s\t%10.2f\t%10.2f\t%5d\t%7d\t%s\t%s\t", label, r.MedianMS, r.P90MS, r.Runs, r.Allocations, rate(r.GFLOP, r.MedianMS), share)
		if compared(r) {
			fmt.Fprintf(w, "%10.2f\t%.2f", r.ComparedMS, r.TimesAsFast)
		}
	}
	fmt.Fprintln(w)
}

// writeChart draws a bar for each result: its ratio if there are any, else its share, else its time.
func writeChart(cmd *cobra.Command, path string, report *bench.Report) error {
	results, p := slices.Clone(report.Results), plot.New()
	value, format := func(r bench.Result) float64 { return r.MedianMS }, " %.3g"
	switch p.X.Label.Text = "median, in ms"; {
	case slices.ContainsFunc(results, compared):
		results = slices.DeleteFunc(results, func(r bench.Result) bool { return !compared(r) })
		p.X.Label.Text, value, format = "times as fast as the other report", func(r bench.Result) float64 { return r.TimesAsFast }, " %.1f×"
	case !slices.ContainsFunc(results, func(r bench.Result) bool { return r.Limit == "" }):
		p.X.Label.Text, value, format = "share of the machine's measured limit, in %", func(r bench.Result) float64 { return 100 * r.Share }, " %.0f%%"
	}
	slices.Reverse(results) // the first goes on top
	var values plotter.Values
	var marks plotter.XYLabels
	for i, r := range results {
		values = append(values, value(r))
		marks.XYs, marks.Labels = append(marks.XYs, plotter.XY{X: value(r), Y: float64(i)}), append(marks.Labels, fmt.Sprintf(format, value(r)))
	}
	bars, errBars := plotter.NewBarChart(values, 12)
	text, errText := plotter.NewLabels(marks)
	if err := cmp.Or(errBars, errText); err != nil {
		return err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Color, text.Offset.Y = true, blue, color.Transparent, -3
	p.Title.Text = fmt.Sprintf("%s\n%s", printable(report.Cloud), report.Environment.Hardware)
	p.Add(bars, text)
	p.NominalY(labels(results)...)
	p.X.Max *= 1.08
	return writePlots(cmd, path, 90+18*vg.Length(len(results)), p)
}
