package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

type quantizeFlags struct {
	deviceFlags
	readFlags
	modelFlags
	folderFlags
	maxMemory memoryFlag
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
	cmd.Flags().Lookup("precision").Hidden = true
	f.units.register(cmd)
	f.maxMemory.register(cmd)
	f.folderFlags.register(cmd, "the `FOLDER` to write")
	return cmd
}

func (f *quantizeFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.modelFlags.check(cmd), f.folderFlags.check(f.model), f.readFlags.check(cmd)); err != nil {
		return err
	}
	if f.precision != "" && precisions[f.precision] != tensor.Int8 {
		return errors.New("--precision: quantize always writes int8")
	}
	paths, err := expand(args)
	if err != nil {
		return failed(err)
	}
	report := quantizeReport{Out: f.out, Clouds: len(paths)}
	defer sysmem.Enforce(f.maxMemory.limit())()
	clouds, points := f.allChunks(cmd, paths, f.threads), make([]int, len(paths))
	for i, chunks := range clouds {
		clouds[i] = counting(chunks, &points[i])
	}
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) error { return f.quantize(cmd, d, clouds, &report) }); err != nil {
		return err
	}
	for _, n := range points {
		report.Points += n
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

func (f *quantizeFlags) quantize(cmd *cobra.Command, d *tensor.Device, clouds []cloud.Chunks, report *quantizeReport) error {
	a, opts, err := f.loadWithin(d, &f.maxMemory)
	if err != nil {
		return err
	}
	a.Metadata.Int8 = nil // it is being replaced, whether or not it fits
	quantized, err := model.QuantizeChunks(cmd.Context(), a, clouds, opts...)
	if err != nil {
		return failed(blame(f.model, err))
	}
	warnings, err := quantized.Save(f.out)
	report.Model, report.Warnings = f.model, append([]string{}, warnings...)
	report.Int8Layers, report.Layers = countLayers(quantized.Metadata.Int8)
	return failed(err)
}

func countLayers(c *graph.Calibration) (integer, all int) {
	for _, layer := range c.Layers {
		if layer.Input != nil {
			integer++
		}
	}
	return integer, len(c.Layers)
}
