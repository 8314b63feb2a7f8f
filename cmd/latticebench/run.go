package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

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
	out, picture, keep   string
	repeat               int
	layers, skipExisting bool
	confidence           bool
	tile, halo           float64
	maxMemory            memoryFlag
	topic                topicFlag
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run CLOUD...",
		Short: "Run a model or a detector on clouds, on those in a folder, or on a recording",
		Example: "  latticebench run tile.laz --out classified.laz --picture classified.png\n" +
			"  latticebench run survey.laz --tile 200 --out classified.laz\n" +
			"  latticebench run tiles/ --model my-model --out 'results/{}.las'\n" +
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
	f.deviceFlags.register(cmd)
	f.readFlags.register(cmd)
	f.units.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.repeat, "repeat", 0, "after one frame to warm up, time `N` frames and report their median")
	flags.StringVar(&f.out, "out", "", "write `FILE`: .npy for the float32 output of each point, or .las, .laz, .ply, .pcd or .csv for the cloud with its classes, "+
		"or .safetensors for all the network's outputs as they are; .json, .jsonl or .csv for a detector's boxes; .mcap for boxes, or for a recording's classified clouds; "+
		"for several clouds, a folder or a name with {} in it; - for standard output")
	flags.StringVar(&f.picture, "picture", "", "draw the classes or the boxes in `FILE`.png; for several clouds, as --out")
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
		f.checkKeep(cmd), checkRepeat(cmd, f.repeat))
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
	setStore(cmd, model.Digesting(storeOf(cmd)))
	inputs, err := expandRecordings(cmd, args, f.topic)
	if err != nil {
		return err
	}
	jobs, err := f.jobs(cmd, inputs)
	if err != nil {
		return err
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	runAll := f.classifyAll
	if f.isDetector {
		runAll = f.detectAll
	}
	several := len(args) > 1 || jobs[0].cloud != args[0]
	var done tally
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) (err error) {
		done, err = runAll(cmd, d, jobs, several)
		return err
	}); err != nil {
		return err
	}
	if err := f.print(cmd, done.reports, several || jobs[0].recorded != nil); err != nil {
		return err
	}
	if done.failures > 0 {
		return failed(fmt.Errorf("%d of %d clouds failed", done.failures, len(jobs)))
	}
	return nil
}

func (f *runFlags) source(cmd *cobra.Command) source {
	return source{readFlags: &f.readFlags, topic: f.topic, cmd: cmd, threads: f.threads, most: f.maxMemory.limit()}
}

// tally has a report for each cloud or frame that worked.
type tally struct {
	reports  []runReport
	failures int
}

// eachJob prints the errors of several jobs, and goes on.
func (f *runFlags) eachJob(cmd *cobra.Command, jobs []job, several bool, do func(j job, status func(string)) ([]runReport, error)) (tally, error) {
	done := tally{reports: []runReport{}}
	err := withProgress(cmd, "clouds", len(jobs), func(show func(int, string)) error {
		for i, j := range jobs {
			switch reports, err := do(j, func(status string) { show(i, status) }); {
			case err == nil:
				done.reports = append(done.reports, reports...)
			case !several, cmd.Context().Err() != nil:
				return failed(err)
			default:
				printError(cmd.ErrOrStderr(), err)
				done.failures++
			}
			show(i+1, "")
		}
		return nil
	})
	return done, err
}

// classifyAll runs a model that is no detector.
func (f *runFlags) classifyAll(cmd *cobra.Command, d *tensor.Device, jobs []job, several bool) (tally, error) {
	m, err := f.compileFor(cmd, d, jobs)
	if err != nil {
		return tally{}, err
	}
	if others := m.Outputs(); others != nil && f.out != "" && jobs[0].files.others == nil && !isTensorFile(jobs[0].files.extension) {
		note(cmd, "the classes are those of the model's first output; with --out FILE.npy, %s would be written too", strings.Join(others, ", "))
	}
	// These flags change an output, beyond those of the cloud and of the model.
	settings := fmt.Sprint("finite ", f.finite)
	if cmd.Flags().Changed("halo") {
		settings += fmt.Sprint(", halo ", f.halo, ", tile ", f.tile, ", memory ", int64(f.maxMemory))
	}
	receipt := func(input string) model.Receipt { return m.Receipt(input, settings) }
	return f.eachJob(cmd, jobs, several, func(j job, status func(string)) ([]runReport, error) {
		start := time.Now()
		return f.unlessDone(cmd, j, receipt, func() ([]runReport, error) {
			if j.recorded != nil {
				return f.classifyRecording(&frameLoop{job: j, source: f.source(cmd), status: status, eachFrame: f.json}, m)
			}
			r := cloudRun{runFlags: f, job: j, cmd: cmd, m: m, status: status}
			return r.run(start)
		})
	})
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
	m, err := f.compile(cmd, d, f.precision, &f.maxMemory, clouds)
	if err != nil {
		return nil, err
	}
	if _, err := m.Halo(); err != nil && f.tile > 0 {
		return nil, failed(fmt.Errorf("%s: %w; run it without --tile", f.model, err))
	}
	return m, failed(fitToModel(jobs, m))
}
