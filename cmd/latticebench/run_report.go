package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/timing"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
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
	// Calls are those of a warm frame, on a card.
	Calls   *tensor.Calls  `json:"device_calls,omitempty"`
	Seconds float64        `json:"seconds"`
	Outputs []outputReport `json:"outputs,omitempty"`
	Layers  []layerReport  `json:"layers,omitempty"`
	// These are a detector's. It has its Boxes here if they go to no file.
	Detections *int         `json:"detections,omitempty"`
	Sweeps     int          `json:"sweeps,omitzero"`
	Boxes      []detect.Box `json:"boxes,omitzero"`
	// Message is set for a frame of a recording.
	Message *messageReport `json:"message,omitempty"`
	// AlreadyDone is set for a cloud that --skip-existing left out. Only its files are then known.
	AlreadyDone bool `json:"already_done,omitzero"`

	together bool    // it was run with its neighbours
	totals   *totals // for the table of a recording
}

type messageReport struct {
	Frame   int    `json:"frame"`
	Stamp   int64  `json:"stamp_ns"`
	FrameID string `json:"frame_id"`
}

func (r *runReport) ranOn(d *tensor.Device, precision tensor.DType) {
	r.Backend, r.ISA, r.Threads, r.Precision = d.Name(), d.ISA(), d.Threads(), precisionName(precision)
	if precision == tensor.Float32 && strings.HasSuffix(r.ISA, "-tf32") {
		r.Precision = "tf32"
	}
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
