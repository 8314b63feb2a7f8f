package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestRunWritesEveryOutputAsItIs(t *testing.T) {
	t.Parallel()
	dir, model, scan := t.TempDir(), kit.Testdata("graph_v1"), kit.Testdata("clouds/street_2k.bin")
	out := filepath.Join(dir, "all.safetensors")
	args := []string{"run", scan, "--model", model, "--backend", "cpu", "--json"}
	report := decode[runReport](t, latticebench(t, append(args, "--out", out, "--layers", "--repeat", "1")...))
	var results []string
	for _, o := range report.Outputs {
		results = append(results, o.String())
	}
	assert.Equal(t, []string{"heat: dense [1 3 8 8]", "cells: sparse [40 4] at stride [2 2 2]", "summary: dense [1 4]"}, results)
	assert.NotEmpty(t, report.Layers)

	f := kit.Must(tensorfile.Open(out))
	defer f.Close()
	var stored []string
	for _, entry := range f.Tensors {
		stored = append(stored, fmt.Sprint(entry.Name, " ", entry.DType, entry.Shape))
	}
	assert.Equal(t, []string{
		"cells.coords I64[40 4]", "cells.features F32[40 4]", "cells.stride I64[3]", "heat F32[1 3 8 8]", "summary F32[1 4]",
	}, stored)

	assert.True(t, decode[runReport](t, latticebench(t, append(args, "--out", out, "--skip-existing")...)).AlreadyDone)
	assert.Equal(t, report.Outputs, decode[runReport](t, latticebench(t, args...)).Outputs, "with no file it only reports")
	assert.Contains(t, latticebench(t, append(args, "--out", filepath.Join(dir, "rows.npy"))...).stderr, "run --out FILE.safetensors")
	assert.Contains(t, latticebench(t, append(args, "--out", out, "--tile", "5")...).stderr, "leave out --picture and --tile")
}
