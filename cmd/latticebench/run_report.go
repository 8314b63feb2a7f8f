package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/timing"
	"github.com/golattice/go-lattice/model"
)

// runReport is what run prints for one cloud. Its keys are kept for good.
type runReport struct {
	Cloud     string   `json:"cloud"`
	Out       string   `json:"out,omitempty"`
	Others    []string `json:"others,omitempty"`
	Picture   string   `json:"picture,omitempty"`
	Model     string   `json:"model"`
	Width     float64  `json:"width,omitzero"`
	VoxelSize float64  `json:"voxel_size"`
	Weights   string   `json:"weights"`
	Points    int      `json:"points"`
	Skipped   int      `json:"skipped"`
	Noise     int      `json:"noise"`
	Outside   int      `json:"outside"`
	Voxels    int      `json:"voxels"`
	Channels  int      `json:"channels"`
	GFLOP     float64  `json:"gflop"`
	Backend   string   `json:"backend"`
	ISA       string   `json:"isa"`
	Threads   int      `json:"threads"`
	Precision string   `json:"precision"`
	Tiles     int      `json:"tiles"`
	Frames    int      `json:"frames"`
	FrameMS   float64  `json:"frame_ms"`
	StagesMS  struct {
		Voxelize float64 `json:"voxelize"`
		Maps     float64 `json:"maps"`
		Network  float64 `json:"network"`
		Output   float64 `json:"output"`
	} `json:"stages_ms"`
	Seconds float64        `json:"seconds"`
	Outputs []outputReport `json:"outputs,omitempty"`
	Layers  []layerReport  `json:"layers,omitempty"`
	// AlreadyDone is set for a cloud that --skip-existing left out. Only its files are then known.
	AlreadyDone bool `json:"already_done,omitzero"`
}

// MarshalJSON leaves out the figures of a run that did not take place.
func (r runReport) MarshalJSON() ([]byte, error) {
	type plain runReport
	if !r.AlreadyDone {
		return json.Marshal(plain(r))
	}
	return json.Marshal(map[string]any{"cloud": r.Cloud, "out": r.Out, "picture": r.Picture, "already_done": true})
}

type layerReport struct {
	Name     string  `json:"name"`
	Operator string  `json:"operator"`
	Rows     int     `json:"rows"`
	Channels int     `json:"channels"`
	GFLOP    float64 `json:"gflop"`
	MS       float64 `json:"ms"`
}

func layerReports(steps []graph.Step) (layers []layerReport) {
	for _, s := range steps {
		layers = append(layers, layerReport{s.Name, s.Operator, s.Rows, s.Channels, float64(s.FLOP) / 1e9, timing.MS(s.Time)})
	}
	return layers
}

func printLayers(w io.Writer, layers []layerReport) {
	if len(layers) > 0 {
		fmt.Fprintln(w, "\nlayer\toperator\t   rows\tchannels\t      ms\t")
	}
	for _, l := range layers {
		fmt.Fprintf(w, "%s\t%s\t%7d\t%8d\t%8.2f\t%s\n", printable(l.Name), l.Operator, l.Rows, l.Channels, l.MS, rate(l.GFLOP, l.MS))
	}
}

type frameTimes struct {
	whole, voxelize, maps, network, output []time.Duration
}

func (t *frameTimes) add(s model.Stages) {
	t.whole = append(t.whole, s.Total())
	t.voxelize = append(t.voxelize, s.Voxelize)
	t.maps = append(t.maps, s.Maps)
	t.network = append(t.network, s.Network)
	t.output = append(t.output, s.Output)
}

func (t *frameTimes) summarize(r *runReport) {
	r.Frames, r.FrameMS = len(t.whole), timing.MedianMS(t.whole)
	r.StagesMS.Voxelize = timing.MedianMS(t.voxelize)
	r.StagesMS.Maps = timing.MedianMS(t.maps)
	r.StagesMS.Network = timing.MedianMS(t.network)
	r.StagesMS.Output = timing.MedianMS(t.output)
}

func (f *runFlags) print(cmd *cobra.Command, reports []runReport, several bool) error {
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
			if r.AlreadyDone {
				fmt.Fprintf(w, "cloud\t%s: already done\n", r.Cloud)
				continue
			}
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
			fmt.Fprintf(w, "device\t%s, %s, %s, threads: %d\n", r.Backend, r.ISA, r.Precision, r.Threads)
			fmt.Fprintf(w, "frame\t%.1f ms (%s)  %s\n", r.FrameMS, frames, rate(r.GFLOP, r.FrameMS))
			fmt.Fprintf(w, "stages\tvoxelize %.1f, maps %.1f, network %.1f, output %.1f ms\n", s.Voxelize, s.Maps, s.Network, s.Output)
			if r.Tiles > 1 {
				fmt.Fprintf(w, "in all\t%.1f s, with reading and writing: %.0f points a second\n", r.Seconds, float64(r.Points)/r.Seconds)
			}
			for _, o := range r.Outputs {
				fmt.Fprintf(w, "result\t%v\n", o)
			}
			switch {
			case isTensorFile(r.Out):
				fmt.Fprintf(w, "output\t%s\n", r.Out)
			case cloud.FormatOf(r.Out) == cloud.NPY:
				fmt.Fprintf(w, "output\t%s: %d rows of %d\n", r.Out, r.Points, r.Channels)
			case r.Out != "":
				fmt.Fprintf(w, "output\t%s: the points with their classes\n", r.Out)
			}
			for _, path := range r.Others {
				fmt.Fprintf(w, "output\t%s\n", path)
			}
			if r.Picture != "" {
				fmt.Fprintf(w, "picture\t%s\n", r.Picture)
			}
			printLayers(w, r.Layers)
		}
	})
}
