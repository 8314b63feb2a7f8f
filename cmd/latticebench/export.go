package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
)

type exportFlags struct {
	modelFlags
	detectorFlags
	folderFlags
	checkpoint, from, prefix, config string
	zyx, json                        bool
}

// exportReport is what export prints. Its keys are kept for good.
type exportReport struct {
	Model    string   `json:"model"`
	Weights  string   `json:"weights"`
	Out      string   `json:"out"`
	Warnings []string `json:"warnings"`
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export --model M --out DIR",
		Short: "Write a model or a detector as a folder, optionally with the weights of a checkpoint",
		Example: "  latticebench export --model resunet42 --checkpoint unet.pt --from torchsparse --out my-model\n" +
			"  latticebench export --from openpcdet --config second.yaml --checkpoint epoch_80.pth --out my-detector",
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.modelFlags.register(cmd)
	f.detectorFlags.register(cmd)
	f.folderFlags.register(cmd, "the `FOLDER` to write")
	flags := cmd.Flags()
	flags.StringVar(&f.checkpoint, "checkpoint", "", "take the weights from `FILE`: .pt, .pth or safetensors")
	flags.StringVar(&f.from, "from", "", "the `LIBRARY` that wrote the checkpoint: minkowski, spconv, torchsparse, spconv-native, spconv1, or with --config, openpcdet")
	flags.StringVar(&f.config, "config", "", "build the detector that OpenPCDet's config `FILE`.yaml describes")
	flags.StringVar(&f.prefix, "prefix", "", "take only the checkpoint's keys under `PREFIX` (default: state_dict, module and the like are removed)")
	flags.BoolVar(&f.zyx, "zyx", false, "the checkpoint was trained on cells in z, y, x order")
	registerJSON(cmd, &f.json)
	return cmd
}

func (f *exportFlags) check(cmd *cobra.Command) error {
	switch err := cmp.Or(f.modelFlags.check(cmd), f.folderFlags.check(cmd, f.model)); {
	case err != nil:
		return err
	case sameFile(store.Join(f.out, artifact.WeightFile), f.checkpoint):
		return fmt.Errorf("--out %s holds the input: choose another folder", f.out)
	case f.from == openPCDet || f.config != "":
		return f.checkOpenPCDet(cmd)
	case f.checkpoint == "" && (f.from != "" || f.zyx || cmd.Flags().Changed("prefix")):
		return errors.New("--from, --prefix and --zyx describe a checkpoint: name one with --checkpoint")
	case f.checkpoint == "":
		return f.checkFor(cmd, f.model)
	case f.from == "":
		return errors.New("--checkpoint needs --from minkowski, spconv or torchsparse, since the order of a kernel cannot be told from the file")
	}
	if err := cmp.Or(checkpoint.Library(f.from).Check(), f.checkFor(cmd, f.model)); err != nil || !f.isDetector {
		return err
	}
	return errors.New("to give a detector other weights, export it again with --from openpcdet and its --config")
}

const openPCDet = "openpcdet"

func (f *exportFlags) checkOpenPCDet(cmd *cobra.Command) error {
	switch {
	case f.from != openPCDet || f.config == "" || f.checkpoint == "":
		return errors.New("a detector needs all of --from openpcdet, --config and --checkpoint")
	case cmd.Flags().Changed("model"):
		return errors.New("--config describes the model, so leave out --model")
	}
	return f.detectorFlags.check(cmd, true)
}

// build returns the model as it is to be saved.
func (f *exportFlags) build(cmd *cobra.Command, d *tensor.Device, m *mirror) (*artifact.Artifact, error) {
	weights, errWeights := m.fetch(f.checkpoint, nothing)
	config, errConfig := m.fetchConfig(f.config)
	if err := cmp.Or(errWeights, errConfig); err != nil {
		return nil, failed(err)
	}
	if f.config != "" {
		a, err := detect.FromOpenPCDet(d, config, weights, f.detectorOptions...)
		return a, failed(err)
	}
	if f.isDetector {
		a, _, err := f.loadDetector(cmd, d, &f.modelFlags, new(memoryFlag))
		return a, err
	}
	a, err := f.load(cmd, d)
	if err != nil {
		return nil, err
	}
	if f.checkpoint != "" {
		a.Metadata.Int8 = nil // a calibration is for the old weights
		if a.Graph, err = checkpoint.LoadGraph(a.Graph, weights, checkpoint.Library(f.from), f.options(cmd)...); err != nil {
			return nil, failed(err)
		}
	}
	a, err = model.Configure(a, f.overrides...)
	return a, failed(err)
}

func (f *exportFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	report := exportReport{Out: f.out, Warnings: []string{}}
	if err := onHost(func(d *tensor.Device) error {
		var a *artifact.Artifact
		if err := withMirror(cmd, func(m *mirror) (err error) {
			a, err = f.build(cmd, d, m)
			return err
		}); err != nil {
			return err
		}
		report.Model, report.Weights = cmp.Or(f.config, f.model), cmp.Or(f.checkpoint, f.weights())
		warnings, err := saveModel(cmd, a, f.out)
		report.Warnings = append(report.Warnings, warnings...)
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
		fmt.Fprintf(w, "model\t%s\nweights\t%s\nwritten\t%s\n", report.Model, report.Weights, report.Out)
	})
}

func (f *exportFlags) options(cmd *cobra.Command) (opts []checkpoint.Option) {
	if cmd.Flags().Changed("prefix") {
		opts = append(opts, checkpoint.WithPrefix(f.prefix))
	}
	if f.zyx {
		opts = append(opts, checkpoint.WithReversedAxes())
	}
	return opts
}
