package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

type runFlags struct {
	deviceFlags
	readFlags
	modelFlags
	detectorFlags
	writeFlags
	groupFlags
	out, picture, keep   string
	repeat               int
	layers, skipExisting bool
	confidence           bool
	tile, halo           float64
	maxMemory            memoryFlag
	topic                topicFlag

	calls callCounter // not a flag: it is for the device that is open
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run CLOUD...",
		Short: "Run a model or a detector on clouds, on those in a folder, or on a recording",
		Example: "  latticebench run tile.laz --out classified.laz --picture classified.png\n" +
			"  latticebench run survey.laz --tile 200 --out classified.laz\n" +
			"  latticebench run tiles/ --model my-model --out 'results/{}.las'\n" +
			"  latticebench run tiles/ --out results/ --shard 3/100 --skip-existing\n" +
			"  latticebench run s3://bucket/tiles/ --out s3://bucket/results/\n" +
			"  latticebench run - --out - < tile.laz > classified.laz\n" +
			"  latticebench run scan.bin --model my-detector --out boxes.json --picture boxes.png\n" +
			"  latticebench run drive.mcap --model my-detector --out boxes.mcap",
		RunE: f.run,
	}
	f.modelFlags.register(cmd)
	f.registerChecks(cmd)
	f.detectorFlags.register(cmd)
	f.topic.register(cmd)
	f.writeFlags.register(cmd)
	f.groupFlags.register(cmd)
	f.deviceFlags.register(cmd)
	f.readFlags.register(cmd)
	f.units.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.repeat, "repeat", 0, "after one frame to warm up, time `N` frames and report their median")
	flags.StringVar(&f.out, "out", "", "write `FILE`: .npy for the float32 output of each point, or .las, .laz, .ply, .pcd or .csv for the cloud with its classes, "+
		"or .safetensors for all the network's outputs as they are; .json, .jsonl or .csv for a detector's boxes; .mcap for boxes, or for a recording's classified clouds; "+
		"for several clouds, a folder or a name with {} in it; - for standard output")
	flags.StringVar(&f.picture, "picture", "", "draw the classes or the boxes in `FILE`.png; for several clouds, one file for the whole survey, or as --out")
	flags.BoolVar(&f.layers, "layers", false, "also time each layer, in one more frame")
	flags.Float64Var(&f.tile, "tile", 0, "work tile by tile, in bounded memory, on squares of `METRES`")
	flags.Float64Var(&f.halo, "halo", 0, "let a tile look only `METRES` beyond its edge: faster, but results there may differ (default: as far as the model sees)")
	flags.BoolVar(&f.skipExisting, "skip-existing", false, "leave out the clouds whose outputs were made from the same cloud, model and settings")
	flags.StringVar(&f.keep, "keep", "", "`LIST` of the input's class codes that stay as they are, or none "+
		"(default: in LAS and LAZ, those that the model cannot speak for, or that agree with it)")
	flags.BoolVar(&f.confidence, "confidence", false, "add the probability of each point's class to a written cloud, as the attribute confidence")
	f.maxMemory.register(cmd)
	return cmd
}

func (f *runFlags) check(cmd *cobra.Command, args []string) error {
	f.out, f.picture = markFolder(cmd, f.out), markFolder(cmd, f.picture)
	if err := f.format.check(f.out); err != nil {
		return err
	}
	extension := f.format.or(extensionOf(f.out))
	switch changed := cmd.Flags().Changed; {
	case len(args) == 0:
		return errors.New("name at least one cloud file")
	case changed("tile") && !(f.tile > 0 && f.tile <= math.MaxFloat64):
		return fmt.Errorf("--tile %g: it must be a positive length", f.tile)
	case !(f.halo >= 0):
		return fmt.Errorf("--halo %g: it must not be negative", f.halo)
	case f.skipExisting && f.out == "" && f.picture == "":
		return errors.New("--skip-existing goes by the output files: name them with --out or --picture")
	case f.skipExisting && (f.out == standard || f.picture == standard):
		return errors.New("--skip-existing goes by the output files, and standard output is none")
	case f.confidence && (f.out == "" || cloud.FormatOf(extension) == cloud.NPY || isTensorFile(extension)):
		return errors.New("--confidence is an attribute of a written cloud: name one with --out, such as FILE.las or FILE.ply")
	case f.confidence:
		f.overrides = append(f.overrides, model.WithConfidence())
	}
	return cmp.Or(f.deviceFlags.check(), f.readFlags.check(cmd), f.modelFlags.check(cmd), f.checkFor(cmd, f.model),
		f.checkKeep(cmd), checkRepeat(cmd, f.repeat), f.checkSurvey())
}

func (f *runFlags) checkKeep(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("keep") {
		return nil
	}
	var codes []int
	for entry := range strings.SplitSeq(f.keep, ",") {
		code, err := strconv.ParseUint(strings.TrimSpace(entry), 10, 32)
		if err == nil {
			codes = append(codes, int(code))
		} else if f.keep != "none" {
			return fmt.Errorf("--keep %s: give class codes, as in 2,9,17, or none", f.keep)
		}
	}
	f.overrides = append(f.overrides, model.WithKeep(codes...))
	return nil
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	r, err := f.newRunner(cmd, args)
	if err != nil {
		return err
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	defer sysmem.CollectEarly(f.maxMemory.limit())()
	runAll := r.classifyAll
	if f.isDetector {
		runAll = r.detectAll
	}
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) error {
		f.calls = callCounter{device: d}
		return runAll(d)
	}); err != nil {
		return err
	}
	return r.print()
}

func (f *runFlags) source(cmd *cobra.Command) source {
	return source{readFlags: &f.readFlags, topic: f.topic, cmd: cmd, threads: f.threads, most: f.maxMemory.limit()}
}

// classifyAll runs a model that is no detector.
func (r *runner) classifyAll(d *tensor.Device) error {
	cmd, first := r.cmd, r.jobs[0].files
	m, err := r.compileFor(cmd, d, r.jobs)
	if err != nil {
		return err
	}
	if others := m.Outputs(); others != nil && r.out != "" && cloud.FormatOf(first.extension) != cloud.NPY && !isTensorFile(first.extension) {
		note(cmd, "the classes are those of the model's first output; with --out FILE.npy, %s would be written too", strings.Join(others, ", "))
	}
	// These flags change an output, beyond those of the cloud and of the model.
	settings := fmt.Sprint("finite ", r.finite)
	if cmd.Flags().Changed("halo") {
		settings += fmt.Sprint(", halo ", r.halo, ", tile ", r.tile, ", memory ", int64(r.maxMemory))
	}
	runOf := func(j job, shown progressOf) *cloudRun {
		return &cloudRun{runFlags: r.runFlags, job: j, cmd: cmd, m: m, shown: shown, whole: r.whole}
	}
	err = r.eachJob(task{
		model:   m,
		receipt: func(input string) model.Receipt { return m.Receipt(input, settings) },
		alone: func(j job, shown progressOf) ([]runReport, error) {
			if j.recorded != nil {
				return r.classifyRecording(&frameLoop{job: j, source: r.source(cmd), status: shown.status, eachFrame: r.json}, m)
			}
			return runOf(j, shown).run()
		},
		write: func(j job, result *model.TiledResult) ([]runReport, error) {
			return runOf(j, progressOf{}).finish(result)
		},
	})
	if err != nil {
		return err
	}
	return failed(r.drawWhole(m))
}

func (f *runFlags) tileOptions(cmd *cobra.Command) model.TileOptions {
	o := model.TileOptions{Side: f.tile}
	if cmd.Flags().Changed("halo") {
		o.Halo = &f.halo
	}
	return o
}

// wantsScores is true with no output too, since the whole frame is then what is timed.
func (f *runFlags) wantsScores(j job) bool {
	return len(j.files.all()) == 0 || cloud.FormatOf(j.files.extension) == cloud.NPY || isTensorFile(j.files.extension)
}

func (f *runFlags) compileFor(cmd *cobra.Command, d *tensor.Device, jobs []job) (*model.Model, error) {
	var clouds []cloud.Chunks
	for _, j := range jobs {
		if j.recorded == nil {
			clouds = append(clouds, j.chunks)
		} else if precisions[f.precision] == tensor.Int8 {
			some, err := f.source(cmd).sample([]input{j.input()})
			if err != nil {
				return nil, err
			}
			clouds = append(clouds, some...)
		}
	}
	var opts []model.Option
	if !slices.ContainsFunc(jobs, f.wantsScores) {
		opts = append(opts, model.WithClassesOnly())
	}
	m, err := f.compile(cmd, d, f.precision, &f.maxMemory, clouds, opts...)
	if err != nil {
		return nil, err
	}
	if _, err := m.Halo(); err != nil && f.tile > 0 {
		return nil, failed(fmt.Errorf("%s: %w; run it without --tile", f.model, err))
	}
	return m, failed(fitToModel(jobs, m))
}
