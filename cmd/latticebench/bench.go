package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/bench"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
)

type benchFlags struct {
	sweep
	readFlags
	cloud, cases            string
	compare, chart, profile string
	voxel                   float64
	channels                []int
	repeat                  int
	benchstat               bool
}

func benchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Check and time the benchmark cases",
		Long:  "Check and time the benchmark cases. A flag that takes a LIST is swept.\n\nThe cases: " + strings.Join(bench.Names(), " "),
		Example: "  latticebench bench --cloud scan.bin --case 'kmap3|subm'\n" +
			"  latticebench bench --case subm --channels 16,24 --layout line,plane --precision f32,int8 --chart chart.png",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.sweep.register(cmd)
	f.readFlags.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.repeat, "repeat", 0, "time each case at least `N` times, and for half a second (default 3)")
	flags.StringVar(&f.cloud, "cloud", "", "the cloud `FILE` to time them on (default: a simulated 64-beam scan)")
	flags.StringVar(&f.cases, "case", "", "time only the names in which `REGEXP` finds a match")
	flags.Float64Var(&f.voxel, "voxel", 0.05, "voxel `SIZE`, in the cloud's units")
	flags.IntSliceVar(&f.channels, "channels", nil, "`LIST` of channel counts for the single layers")
	flags.StringVar(&f.compare, "compare", "", "set the JSON report in `FILE` beside this one, as ratios")
	flags.StringVar(&f.chart, "chart", "", "draw the results in `FILE`.png")
	flags.StringVar(&f.profile, "cpuprofile", "", "write a CPU profile to `FILE`; 'go tool pprof -tagfocus case=' leaves out the checks")
	flags.BoolVar(&f.benchstat, "benchstat", false, "print the format that benchstat reads, in place of the table")
	cmd.MarkFlagsMutuallyExclusive("json", "benchstat")
	return cmd
}

// options checks the flags, and returns what every run of the sweep shares.
func (f *benchFlags) options(cmd *cobra.Command) (o bench.Options, err error) {
	o = bench.Options{VoxelSize: f.voxel, Channels: f.channels, Repeat: f.repeat}
	if o.Cases, err = regexp.Compile(f.cases); err != nil {
		return o, fmt.Errorf("--case: %w", err)
	}
	if f.chart != "" && f.chart != standard && extensionOf(f.chart) != ".png" {
		return o, fmt.Errorf("--chart %s: the name must end in .png", f.chart)
	}
	_, errChart := pictureTargets(cmd, "--chart", f.chart, named(f.cloud))
	_, errProfile := targets(cmd, "--cpuprofile", f.profile, named(f.cloud), func(input) string { return ".prof" })
	errProfile = cmp.Or(errProfile, checkTerminal(cmd, f.profile, ".prof"))
	if sameFile(f.compare, f.profile) || sameFile(f.compare, f.chart) {
		return o, errors.New("--compare names a file that would be overwritten: choose another name")
	}
	return o, cmp.Or(checkVoxel(f.voxel), checkRepeat(cmd, f.repeat), f.check(cmd), errChart, errProfile)
}

func (f *benchFlags) run(cmd *cobra.Command) error {
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	runs, err := f.runs(o, f.cloud != "")
	if err != nil {
		return err
	}
	other, err := readReport(cmd, f.compare)
	if err != nil {
		return failed(fmt.Errorf("--compare %s: %w", f.compare, err))
	}
	var report *bench.Report
	if err := withProfile(cmd, f.profile, func() (err error) {
		report, err = f.measure(cmd, runs)
		return err
	}); err != nil {
		return err
	}
	if report.Skipped > 0 {
		note(cmd, "warning: %s: %d of %d points have a NaN or infinite coordinate and were left out", f.cloud, report.Skipped, report.Points)
	}
	if other != nil {
		warn(cmd, f.compare, report.Compare(other))
	}
	switch {
	case f.json:
		err = printJSON(cmd, report)
	case f.benchstat:
		err = failed(report.WriteBenchstat(cmd.OutOrStdout()))
	default:
		err = printTable(cmd, func(w io.Writer) { printBench(w, report) })
	}
	if err == nil && f.chart != "" {
		err = failed(writeChart(cmd, f.chart, report))
	}
	return err
}

// measure returns the first run's report, with the results of all.
func (f *benchFlags) measure(cmd *cobra.Command, runs []sweepRun) (report *bench.Report, err error) {
	var own *cloud.Cloud
	if f.cloud != "" {
		if own, err = f.read(cmd, f.cloud, runs[0].threads, sysmem.Limit()); err != nil {
			return nil, failed(err)
		}
		warn(cmd, f.cloud, own.Source.Notes)
	}
	err = withProgress(cmd, "settings", len(runs), func(show func(int, string)) error {
		for i, r := range runs {
			if r.Layout == "" && own != nil {
				r.Cloud, r.CloudName = own, filepath.Base(f.cloud)
			}
			var next *bench.Report
			if err := onDevice(cmd, r.backend, r.open, func(d *tensor.Device) (err error) {
				next, err = bench.Run(cmd.Context(), d, r.Options)
				return usageOrFailed(err)
			}); err != nil {
				return err
			}
			if report = cmp.Or(report, next); report != next {
				report.Results = append(report.Results, next.Results...)
			}
			show(i+1, "")
		}
		return nil
	})
	return report, err
}

func readReport(cmd *cobra.Command, path string) (*bench.Report, error) {
	if path == "" {
		return nil, nil
	}
	file, err := storeOf(cmd).Open(cmd.Context(), path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return bench.ReadReport(store.Reader(file))
}

// withProfile calls work, and profiles it unless path is empty.
func withProfile(cmd *cobra.Command, path string, work func() error) error {
	if path == "" {
		return work()
	}
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return failed(err)
	}
	err := work()
	if pprof.StopCPUProfile(); err != nil {
		return err
	}
	return failed(writeFile(cmd, path, func(w io.Writer) error {
		_, err := profile.WriteTo(w)
		return err
	}))
}
