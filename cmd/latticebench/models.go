package main

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

// The built-in models.
const (
	aerialModel    = "aerial"
	benchmarkModel = "resunet42"
)

const classesHelp = "`LIST` of classes, each with the labels that count as it and the code to write, as in other=*:1,ground=2,vegetation=3+4+5"

// modelFlags choose a model, and override its settings.
type modelFlags struct {
	model, features, classes string
	origin, bounds, unit     string
	width, voxel             float64
	unchecked                bool

	overrides []model.Option // what check makes of them
}

func (f *modelFlags) register(cmd *cobra.Command) {
	const own = " (default: the model's own"
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", aerialModel,
		"a model's `FOLDER`; aerial, which classifies airborne surveys; or resunet42, the benchmark network, with seeded random weights")
	flags.Float64Var(&f.width, "width", 1, "run resunet42, with its channels scaled by `W`")
	flags.Float64Var(&f.voxel, "voxel", 0, "voxel `SIZE`, in the model's unit"+own+")")
	flags.StringVar(&f.classes, "classes", "", classesHelp+own+")")
	flags.StringVar(&f.features, "features", "", "`LIST` of input channels: attribute names or 'one', each with an optional /divisor"+own+")")
	flags.StringVar(&f.origin, "origin", "", "`WHERE` cell (0,0,0) has its corner: X,Y,Z, or minimum for each cloud's minimum corner"+own+", else 0,0,0)")
	flags.StringVar(&f.bounds, "range", "", "leave out the points outside this `BOX`: the least X,Y,Z from the origin, and then the greatest"+own+")")
	flags.StringVar(&f.unit, "model-unit", "", "the `UNIT` that the model was trained in, and that clouds are converted to: m, ft or us-ft"+own+", else m)")
}

// registerChecks is for a command that runs the model on clouds.
func (f *modelFlags) registerChecks(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.unchecked, "unchecked", false,
		"run a cloud that seems not to fit the model: no airborne survey for aerial, or other intensities or another place for a detector")
}

func (f *modelFlags) random() bool { return f.model == benchmarkModel }

// check turns the flags into options.
func (f *modelFlags) check(cmd *cobra.Command) (err error) {
	changed := cmd.Flags().Changed
	if changed("width") && !changed("model") {
		f.model = benchmarkModel
	}
	if changed("width") && !f.random() {
		return errors.New("--width is only for resunet42")
	}
	given := artifact.Metadata{Unit: f.unit}
	add := func(option model.Option) { f.overrides = append(f.overrides, option) }
	add(model.WithNotes(func(text string) { note(cmd, "%s", text) }))
	if f.unchecked {
		add(model.WithoutChecks())
	}
	if changed("voxel") {
		if err := checkVoxel(f.voxel); err != nil {
			return err
		}
		given.VoxelSize = f.voxel
		add(model.WithVoxelSize(f.voxel))
	}
	if changed("features") {
		given.Features = strings.Split(f.features, ",")
		add(model.WithFeatures(f.features))
	}
	if changed("classes") {
		if given.Classes, err = segment.ParseClasses(f.classes); err != nil {
			return err
		}
		add(model.WithClasses(given.Classes...))
	}
	if changed("model-unit") {
		add(model.WithUnit(f.unit))
	}
	if f.origin == "minimum" {
		add(model.WithMinimumOrigin())
	} else if changed("origin") {
		if given.Origin = numbers(f.origin); len(given.Origin) != 3 {
			return fmt.Errorf("--origin %s: give X,Y,Z or minimum", f.origin)
		}
		add(model.WithOrigin(given.Origin[0], given.Origin[1], given.Origin[2]))
	}
	if changed("range") {
		if given.Range = numbers(f.bounds); len(given.Range) != 6 {
			return fmt.Errorf("--range %s: give six numbers, as in 0,-40,-3,70.4,40,1", f.bounds)
		}
		add(model.WithRange([3]float64(given.Range[:3]), [3]float64(given.Range[3:])))
	}
	return given.Check()
}

// numbers returns nil unless every entry of a list is one.
func numbers(list string) (values []float64) {
	for entry := range strings.SplitSeq(list, ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(entry), 64)
		if err != nil {
			return nil
		}
		values = append(values, v)
	}
	return values
}

// load returns the model with its own settings.
func (f *modelFlags) load(cmd *cobra.Command, d *tensor.Device) (*artifact.Artifact, error) {
	if f.random() {
		a, err := model.DefineResUNet42(d, f.width, f.overrides...)
		return a, usageOrFailed(err)
	}
	a, err := loadModel(cmd, d, f.model)
	return a, failed(err)
}

func loadModel(cmd *cobra.Command, d *tensor.Device, name string) (a *artifact.Artifact, err error) {
	if name == aerialModel {
		return aerial.Load(d)
	}
	if _, err := stat(cmd, name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--model %s: there is no such folder, and the built-in models are %s and %s", name, aerialModel, benchmarkModel)
	}
	err = withMirror(cmd, func(m *mirror) error {
		folder, err := m.fetch(name, isModelFile)
		if err == nil {
			a, err = artifact.Load(d, folder)
		}
		return err
	})
	return a, err
}

// loadWithin is load, and all of the model's options, if its weights fit in memory.
func (f *modelFlags) loadWithin(cmd *cobra.Command, d *tensor.Device, memory *memoryFlag) (*artifact.Artifact, []model.Option, error) {
	limits, err := memory.options(f.weightBytes(cmd))
	if err != nil {
		return nil, nil, failed(err)
	}
	a, err := f.load(cmd, d)
	return a, append(limits, f.overrides...), err
}

// compile returns the model for a run on the clouds. With no precision it has its own.
func (f *modelFlags) compile(cmd *cobra.Command, d *tensor.Device, precision string, memory *memoryFlag, clouds []cloud.Chunks,
	more ...model.Option) (*model.Model, error) {
	a, opts, err := f.loadWithin(cmd, d, memory)
	if err != nil {
		return nil, err
	}
	opts = append(opts, model.WithPrecision(precisions[precision]))
	m, err := model.CompileFor(cmd.Context(), a, clouds, append(opts, more...)...)
	if err != nil {
		return nil, failed(blame(f.model, err))
	}
	debug.FreeOSMemory() // the weights as they were before packing
	return m, nil
}

// weights says where the model's weights come from.
func (f *modelFlags) weights() string {
	if f.random() {
		return "seeded random"
	}
	return "stored"
}

// folderFlags name the folder that a model is written to.
type folderFlags struct {
	out   string
	force bool
}

func (f *folderFlags) register(cmd *cobra.Command, help string) {
	cmd.Flags().StringVar(&f.out, "out", "", help)
	cmd.Flags().BoolVar(&f.force, "force", false, "replace the model that is in --out")
}

// check takes the folder of the model that is read, if there is one.
func (f *folderFlags) check(cmd *cobra.Command, input string) error {
	switch {
	case f.out == "":
		return errors.New("name the folder to write with --out")
	case input != aerialModel && input != benchmarkModel && sameFile(f.out, input):
		return fmt.Errorf("--out %s holds the input: choose another folder", f.out)
	case f.force:
		return nil
	}
	taken, err := holdsModel(cmd, f.out)
	if taken {
		err = fmt.Errorf("--out %s holds a model already: choose another folder, or replace it with --force", f.out)
	}
	return failed(err)
}
