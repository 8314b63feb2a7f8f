package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/bench"
)

// sweep is the flags of bench that can list several values.
type sweep struct {
	commonFlags
	backends, precisions, layouts []string
	threads, voxels               []int
}

func (s *sweep) register(cmd *cobra.Command) {
	s.commonFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&s.backends, "backend", []string{"auto"}, "`LIST` of back ends, as 'devices' lists them; auto is cuda if it works, else cpu")
	flags.StringSliceVar(&s.precisions, "precision", []string{"f32"}, "`LIST` of types for weights and features: f32, tf32, f16, bf16 or int8")
	flags.StringSliceVar(&s.layouts, "layout", nil, "`LIST` of simulated clouds: isolated, line, plane, blocks, street or survey")
	flags.IntSliceVar(&s.threads, "threads", nil, "`LIST` of limits on threads (default: every core)")
	flags.IntSliceVar(&s.voxels, "voxels", nil, "`LIST` of sizes to cut or repeat each cloud to")
}

// sweepRun is one combination. With no layout it is on the user's cloud, if there is one.
type sweepRun struct {
	deviceFlags
	bench.Options
}

// runs returns every combination, checked.
func (s *sweep) runs(o bench.Options, ownCloud bool) ([]sweepRun, error) {
	layouts := s.layouts
	if ownCloud {
		layouts = append([]string{""}, layouts...)
	}
	runs := []sweepRun{{deviceFlags{commonFlags: s.commonFlags, backend: "auto"}, o}}
	runs = vary(runs, layouts, func(r *sweepRun, v string) { r.Layout = bench.Layout(v) })
	runs = vary(runs, s.voxels, func(r *sweepRun, v int) { r.Voxels = v })
	runs = vary(runs, s.backends, func(r *sweepRun, v string) { r.backend = v })
	runs = vary(runs, s.threads, func(r *sweepRun, v int) { r.threads = v })
	runs = vary(runs, s.precisions, func(r *sweepRun, v string) { r.precision, r.Precision = v, precisions[v] })
	for i := range runs {
		if err := cmp.Or(runs[i].check(), runs[i].Check()); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func vary[T any](runs []sweepRun, values []T, set func(*sweepRun, T)) (varied []sweepRun) {
	if len(values) == 0 {
		return runs
	}
	for _, r := range runs {
		for _, v := range values {
			set(&r, v)
			varied = append(varied, r)
		}
	}
	return varied
}
