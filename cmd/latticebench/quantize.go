package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

type quantizeFlags struct {
	deviceFlags
	readFlags
	modelFlags
	detectorFlags
	folderFlags
	maxMemory memoryFlag
	topic     topicFlag
	onRequest bool
}

// quantizeReport is what quantize prints. Its keys are kept for good.
type quantizeReport struct {
	Model      string   `json:"model"`
	Out        string   `json:"out"`
	Clouds     int      `json:"clouds"`
	Points     int      `json:"points"`
	Layers     int      `json:"layers"`
	Int8Layers int      `json:"int8_layers"`
	Warnings   []string `json:"warnings"`
}

func quantizeCommand() *cobra.Command {
	var f quantizeFlags
	cmd := &cobra.Command{
		Use:     "quantize CLOUD... --model M --out DIR",
		Short:   "Calibrate a model on typical clouds, and write it as an int8 model",
		Example: "  latticebench quantize tiles/ --model aerial --out aerial-int8",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.run,
	}
	f.deviceFlags.register(cmd)
	f.readFlags.register(cmd)
	f.modelFlags.register(cmd)
	f.registerChecks(cmd)
	f.detectorFlags.register(cmd)
	f.topic.register(cmd)
	cmd.Flags().Lookup("precision").Hidden = true
	f.units.register(cmd)
	f.maxMemory.register(cmd)
	f.folderFlags.register(cmd, "the `FOLDER` to write")
	cmd.Flags().BoolVar(&f.onRequest, "on-request", false, "keep the weights as they are, and use the calibration only with --precision int8")
	return cmd
}

func (f *quantizeFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.modelFlags.check(cmd), f.checkFor(cmd, f.model), f.folderFlags.check(cmd, f.model), f.readFlags.check(cmd)); err != nil {
		return err
	}
	if f.precision != "" && precisions[f.precision] != tensor.Int8 {
		return errors.New("--precision: quantize always writes int8")
	}
	inputs, err := expandRecordings(cmd, args, f.topic)
	if err != nil {
		return err
	}
	report := quantizeReport{Model: f.model, Out: f.out, Clouds: len(inputs)}
	defer sysmem.Enforce(f.maxMemory.limit())()
	from := source{readFlags: &f.readFlags, topic: f.topic, cmd: cmd, threads: f.threads, most: f.maxMemory.limit()}
	quantize := f.quantizeModel
	if f.isDetector {
		quantize = f.quantizeDetector
	}
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) error {
		report.Points = 0
		quantized, err := quantize(d, from, inputs, &report.Points)
		if err != nil {
			return err
		}
		warnings, err := saveModel(cmd, quantized, f.out)
		report.Warnings = append([]string{}, warnings...)
		report.Int8Layers, report.Layers = countLayers(quantized.Metadata.Int8)
		return failed(err)
	}); err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		note(cmd, "warning: %s", warning)
	}
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintf(w, "model\t%s: %d of %d layers in int8\n", report.Model, report.Int8Layers, report.Layers)
		fmt.Fprintf(w, "clouds\t%d, with %d points\nwritten\t%s\n", report.Clouds, report.Points, report.Out)
	})
}

// quantizeModel adds the points of the clouds to total.
func (f *quantizeFlags) quantizeModel(d *tensor.Device, from source, inputs []input, total *int) (*artifact.Artifact, error) {
	a, opts, err := f.loadWithin(from.cmd, d, &f.maxMemory)
	if err != nil {
		return nil, err
	}
	clouds, err := from.sample(inputs)
	if err != nil {
		return nil, err
	}
	points := make([]int, len(clouds))
	for i, chunks := range clouds {
		clouds[i] = counting(chunks, &points[i])
	}
	a.Metadata.Int8 = nil // it is being replaced, whether or not it fits
	quantized, err := model.QuantizeChunks(from.cmd.Context(), a, clouds, opts...)
	for _, n := range points {
		*total += n
	}
	if err == nil && f.onRequest {
		quantized.Graph, quantized.Metadata.Int8For, quantized.Metadata.Int8OnRequest = a.Graph, "", true
	}
	return quantized, failed(blame(f.model, err))
}

func (f *quantizeFlags) quantizeDetector(d *tensor.Device, from source, inputs []input, total *int) (*artifact.Artifact, error) {
	a, opts, err := f.loadDetector(from.cmd, d, &f.modelFlags, &f.maxMemory)
	if err != nil {
		return nil, err
	}
	settings, err := detect.Summarize(a)
	if err != nil {
		return nil, failed(err)
	}
	from.poses = settings.Sweeps > 1
	quantized, err := detect.Quantize(from.cmd.Context(), a, from.sweeps(inputs, total), opts...)
	return quantized, failed(blame(f.model, err))
}

func countLayers(c *graph.Calibration) (integer, all int) {
	for _, layer := range c.Layers {
		if layer.Input != nil {
			integer++
		}
	}
	return integer, len(c.Layers)
}
