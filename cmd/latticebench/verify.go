package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/internal/conformance"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
)

type verifyFlags struct {
	deviceFlags
	cases  string
	mirror *mirror
}

// verifyReport is what verify prints. Its keys are kept for good.
type verifyReport struct {
	Passed int            `json:"passed"`
	Failed int            `json:"failed"`
	Cases  []verifiedCase `json:"cases"`
}

type verifiedCase struct {
	Name     string   `json:"name"`
	Backend  string   `json:"backend"`
	OK       bool     `json:"ok"`
	MaxError *float64 `json:"max_error"` // nil if the values could not be compared
	Error    string   `json:"error"`
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:     "verify MODEL|SET",
		Short:   "Replay an exported model's example, or a set of models whose outputs are known",
		Example: "  latticebench verify my-model\n  latticebench verify testdata/conformance --backend 'ref|cpu' --case subm",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("backend").Usage = "the back ends whose whole names match `REGEXP`; auto is cuda if it works, else cpu"
	flags.Lookup("precision").Usage = "`TYPE` of weights and features: f32, f16 or bf16 (default: each model's own)"
	flags.StringVar(&f.cases, "case", "", "only the cases whose names contain a match for `REGEXP`")
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, args []string) error {
	return withMirror(cmd, func(m *mirror) error {
		f.mirror = m
		return f.verify(cmd, args[0])
	})
}

// replays fetches all of a set, but of a model's folder only the model.
func (f *verifyFlags) replays(cmd *cobra.Command, name string) ([]conformance.Replay, error) {
	_, errManifest := stat(cmd, store.Join(name, "manifest.json"))
	folder, err := f.mirror.fetch(name, func(info store.Info) bool { return errManifest == nil || isModelFile(info) })
	if err != nil {
		return nil, err
	}
	return conformance.Open(folder)
}

func (f *verifyFlags) verify(cmd *cobra.Command, folder string) error {
	pattern, err := regexp.Compile(f.cases)
	if err != nil {
		return fmt.Errorf("--case: %w", err)
	}
	backends, err := f.backends(cmd)
	if err := cmp.Or(f.check(), err); err != nil {
		return err
	}
	if precisions[f.precision] == tensor.Int8 {
		return errors.New("--precision int8: a replay has no calibration; choose from f32, f16, bf16")
	}
	cases, err := f.replays(cmd, folder)
	if err != nil {
		return failed(err)
	}
	if cases = slices.DeleteFunc(cases, func(c conformance.Replay) bool { return !pattern.MatchString(c.Label()) }); len(cases) == 0 {
		return fmt.Errorf("--case %s matches no case of %s", f.cases, folder)
	}
	var report verifyReport
	for _, name := range backends {
		if err := onDevice(cmd, name, f.open, func(d *tensor.Device) error { return f.replay(cmd, d, cases, &report) }); err != nil {
			return err
		}
	}
	if err := f.print(cmd, report); err != nil || report.Failed == 0 {
		return err
	}
	return failed(fmt.Errorf("%d of %d runs failed", report.Failed, len(report.Cases)))
}

// backends leaves out one that is not available, unless it was asked for by name.
func (f *verifyFlags) backends(cmd *cobra.Command) (names []string, err error) {
	if f.backend == "auto" {
		return []string{f.backend}, nil
	}
	if _, err := regexp.Compile(f.backend); err != nil {
		return nil, fmt.Errorf("--backend: %w", err)
	}
	pattern, err := regexp.Compile("^(?:" + f.backend + ")$")
	if err != nil {
		return nil, fmt.Errorf("--backend: %w", err)
	}
	for _, b := range tensor.Backends() {
		switch {
		case !pattern.MatchString(b.Name):
		case b.Available || slices.Contains(strings.Split(f.backend, "|"), b.Name):
			names = append(names, b.Name)
		default:
			note(cmd, "leaving out %s, which is not available: %s", b.Name, b.Detail)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("--backend " + f.backend + " matches no back end that is available: 'latticebench devices' lists them")
	}
	return names, nil
}

func (f *verifyFlags) replay(cmd *cobra.Command, d *tensor.Device, cases []conformance.Replay, report *verifyReport) error {
	var precision tensor.DType
	if cmd.Flags().Changed("precision") {
		precision = precisions[f.precision]
	}
	for _, c := range cases {
		worst, err := c.Verify(cmd.Context(), d, precision)
		if err := cmd.Context().Err(); err != nil {
			return failed(err)
		}
		result := verifiedCase{Name: c.Label(), Backend: d.Name(), OK: err == nil}
		if !math.IsInf(worst, 0) {
			result.MaxError = &worst
		}
		if result.OK {
			report.Passed++
		} else {
			report.Failed, result.Error = report.Failed+1, f.mirror.restoreNames(err.Error())
		}
		report.Cases = append(report.Cases, result)
	}
	return nil
}

func (f *verifyFlags) print(cmd *cobra.Command, report verifyReport) error {
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintln(w, "case\tback end\tmax error\tresult")
		for _, c := range report.Cases {
			worst, result := "-", "ok"
			if c.MaxError != nil {
				worst = fmt.Sprintf("%.1e", *c.MaxError)
			}
			if !c.OK {
				result = "FAILED: " + c.Error
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", printable(c.Name), c.Backend, worst, printable(result))
		}
		fmt.Fprintf(w, "%d passed, %d failed\n", report.Passed, report.Failed)
	})
}
