package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/tensor"
)

// modelInfo is what info prints for a model. Its keys are kept for good.
type modelInfo struct {
	Format     string       `json:"format"`
	Inputs     []tensorInfo `json:"inputs"`
	Outputs    []tensorInfo `json:"outputs"`
	Operators  int          `json:"operators"`
	Parameters int          `json:"parameters"`
	Clips      bool         `json:"clips"`
	artifact.Metadata
	Int8Layers int `json:"int8_layers"`
	// Detector takes the place of the metadata's, which has every anchor.
	Detector *detect.Summary `json:"detector,omitempty"`
}

type tensorInfo struct {
	Name     string `json:"name"`
	DType    string `json:"dtype"`
	Channels int    `json:"channels"`
	Sparse   bool   `json:"sparse"`
	Stride   [3]int `json:"stride,omitzero"`
	Size     []int  `json:"size,omitempty"`
}

func describeTensor(t graph.Input) tensorInfo {
	size := t.Size[:]
	for len(size) > 0 && size[len(size)-1] == 0 {
		size = size[:len(size)-1]
	}
	return tensorInfo{t.Name, t.DType.String(), t.Channels, t.Stride != [3]int{}, t.Stride, size}
}

func (t tensorInfo) String() string {
	s := fmt.Sprintf("%s: %s", printable(t.Name), t.DType)
	if t.Channels > 0 {
		s += fmt.Sprintf(", %d channels", t.Channels)
	}
	if len(t.Size) > 0 {
		s += fmt.Sprintf(", size %v", t.Size)
	}
	if t.Sparse {
		s += fmt.Sprintf(", sparse at stride %v", t.Stride)
	}
	return s
}

func summarize(a *artifact.Artifact) (modelInfo, error) {
	s := a.Graph.Summary()
	info := modelInfo{Format: "model", Metadata: a.Metadata, Operators: s.Operators, Parameters: s.Parameters, Clips: s.Clips}
	if info.Int8 != nil {
		info.Int8Layers, _ = countLayers(info.Int8)
		info.Int8 = nil // thousands of numbers
	}
	for _, in := range a.Graph.Inputs() {
		info.Inputs = append(info.Inputs, describeTensor(in))
	}
	for _, out := range a.Graph.Outputs() {
		info.Outputs = append(info.Outputs, describeTensor(graph.Input(out)))
	}
	if a.Metadata.Detector == nil {
		return info, nil
	}
	settings, err := detect.Summarize(a)
	info.Detector = &settings
	return info, err
}

func (f *infoFlags) describeModel(cmd *cobra.Command, dir string) error {
	return onHost(func(d *tensor.Device) error {
		a, err := loadModel(cmd, d, dir)
		if err != nil {
			return failed(err)
		}
		info, err := summarize(a)
		switch {
		case err != nil:
		case f.graph == "text":
			_, err = io.WriteString(cmd.OutOrStdout(), a.Graph.String())
		case f.graph == "dot":
			_, err = io.WriteString(cmd.OutOrStdout(), a.Graph.Graphviz())
		case f.json:
			return printJSON(cmd, info)
		default:
			return printTable(cmd, info.write)
		}
		return failed(err)
	})
}

func (m modelInfo) write(w io.Writer) {
	fmt.Fprintf(w, "model\t%d operators, %d parameters\n", m.Operators, m.Parameters)
	for _, t := range m.Inputs {
		fmt.Fprintf(w, "input\t%v\n", t)
	}
	for _, t := range m.Outputs {
		fmt.Fprintf(w, "output\t%v\n", t)
	}
	if m.Int8Layers > 0 {
		fmt.Fprintf(w, "int8\t%d layers are calibrated\n", m.Int8Layers)
	}
	if m.Detector != nil {
		writeDetector(w, m.Detector)
		return
	}
	const unset = "not stored"
	bounds, voxel, origin := "nothing is clipped", unset, "[0 0 0]"
	if m.Clips {
		bounds = "layers clip"
	}
	if m.VoxelSize != 0 {
		size := fmt.Sprint(m.VoxelSize)
		if m.VoxelShape != nil {
			size = fmt.Sprintf("%.6g", m.VoxelSides())
		}
		voxel = size + " " + cmp.Or(m.Unit, "m")
		if m.Unit == artifact.CloudUnit {
			voxel = size + ", in each cloud's own unit"
		}
	}
	if m.FromMinimum {
		origin = "each cloud's minimum corner"
	}
	if m.Origin != nil {
		origin = fmt.Sprint(m.Origin)
	}
	fmt.Fprintf(w, "bounds\t%s\nvoxel\t%s\norigin\t%s\nfeatures\t%s\n", bounds, voxel, origin, printable(cmp.Or(strings.Join(m.Features, ","), unset)))
	if m.Range != nil {
		fmt.Fprintf(w, "range\t%v to %v\n", m.Range[:3], m.Range[3:])
	} else if m.Corner != nil {
		fmt.Fprintf(w, "corner\t%v\n", m.Corner)
	}
	for i, c := range m.Classes {
		fmt.Fprintf(w, "class %d\t%s, read from %v, written as %d\n", i, printable(c.Name), c.ReadFrom, c.WriteAs)
	}
}
