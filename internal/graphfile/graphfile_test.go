package graphfile_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/graphfile"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// documented returns the example in docs/graph.md, which the writer did not make.
func documented(tb testing.TB) string {
	_, rest, _ := strings.Cut(string(kit.Must(os.ReadFile(kit.Testdata("../docs/graph.md")))), "```json\n")
	text, _, found := strings.Cut(rest, "```")
	require.True(tb, found)
	return text
}

// weights has those of that example, and a few that it does not use.
func weights() []byte {
	floats := func(name string, values []float32, shape ...int) tensorfile.Entry {
		return tensorfile.Entry{Name: name, DType: tensorfile.F32, Shape: shape, Data: hostmem.As[byte](values)}
	}
	var file bytes.Buffer
	if err := tensorfile.WriteSafetensors(&file, []tensorfile.Entry{
		floats("stem.weight", []float32{1, -1, 10, -10, 100, 100}, 3, 1, 2),
		floats("stem.bias", []float32{0.5, 0}, 2),
		floats("q.scales", []float32{1}, 1),
		floats("q.offsets", []float32{0}, 1),
		{Name: "q.codes", DType: tensorfile.I8, Shape: []int{3, 1, 2}, Data: make([]byte, 6)},
		{Name: "flags", DType: tensorfile.Bool, Shape: []int{2}, Data: make([]byte, 2)},
	}); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func load(d *tensor.Device, text string) (*artifact.Artifact, error) {
	return artifact.LoadFS(d, fstest.MapFS{"graph.json": {Data: []byte(text)}, "weights.safetensors": {Data: weights()}}, ".")
}

func TestTheDocumentedExampleRuns(t *testing.T) {
	t.Parallel()
	d, text := kit.CPU(), documented(t)
	x := kit.Sparse{Cells: []kit.Cell{{0, 0, 0, 0}, {0, 1, 0, 0}}, Channels: 1, Features: []float32{1, 2}}.On(d)
	var compact bytes.Buffer
	require.NoError(t, json.Compact(&compact, []byte(text)))
	for _, variant := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), compact.String()} {
		g := kit.Must(load(d, variant)).Graph
		outputs := kit.Must(kit.Must(g.Compile()).RunAll(t.Context(), x))
		assert.Equal(t, []string{"scores", "best"}, []string{g.Outputs()[0].Name, g.Outputs()[1].Name})
		assert.Equal(t, []float32{210.5, 190, 21.5, 0}, kit.Host(outputs[0].(*lattice.Tensor), nil).Features)
		assert.Equal(t, []int64{0, 0}, kit.Must(tensor.Values[int64](outputs[1].(*tensor.Tensor))))
	}
}

// counting counts what is put on a device.
type counting struct {
	backend.Backend
	uploads int
}

func (c *counting) Upload(dst backend.Matrix, src []byte) error {
	c.uploads++
	return c.Backend.Upload(dst, src)
}

func TestEveryFaultIsRefusedAtItsLineBeforeAWeightIsRead(t *testing.T) {
	t.Parallel()
	text, device := documented(t), &counting{Backend: kit.CPUBackend()}
	d := kit.Wrap(device)
	const inputs, constants, conv, relu, top, outputs = 4, 6, 8, 10, 12, 15
	constant := func(entry string) string { return `"constants": [` + entry + `]` }
	for _, c := range []struct {
		old, changed, says string
		line               int
	}{
		{`"version": 1,`, ``, "no format version", 1},
		{`"version": 1`, `"version": 2, "novelty": 1`, "upgrade go-lattice", 1},
		{`"version": 1`, `"version": 1, "node": []`, `unknown field "node"`, 1},
		{`"relu"}`, `"relu"`, "invalid character", relu + 1},
		{`"float32"`, `"float"`, "float32, float16", inputs},
		{`"float32"`, `"int32"`, "floating-point channels", inputs},
		{`[-1, 1]`, `[9, 1]`, "must be -1", inputs},
		{`[-1, 1]`, `[]`, "0 dimensions", inputs},
		{`[-1, 1]`, `[-1, 9000]`, "1 to 8192", inputs},
		{`"stride": [1, 1, 1]`, `"stride": [1, 0, 1]`, "tensor stride", inputs},
		{`"stride": [1, 1, 1]`, `"stride": [1, 1, 1, 1]`, `"stride" has 4 entries`, inputs},
		{`"constants": []`, constant(`{"name": "c"}`), "either a layout", constants},
		{`"constants": []`, constant(`{"name": "c", "layout": {"stride": [1, 1, 1]}}`), `"c.coords" is neither`, constants},
		{`"constants": []`, constant(`{"name": "q", "shape": [3, 2, 2], "quantization": {"encoding": "affine int8"}}`), "must be (3,2,2)", constants},
		{`"constants": []`, constant(`{"name": "q", "shape": [3, 1, 2], "quantization": {"encoding": "int3"}}`), "not a kind of", constants},
		{`"op": "conv"`, `"op": "convolution"`, `no operator "convolution"`, conv},
		{`"op": "conv"`, `"op": ""`, `no operator ""`, conv},
		{`"submanifold"`, `"submanifolds"`, "no kind named", conv},
		{`"submanifold"`, `"linear"`, "has no kernel", conv},
		{`"kind"`, `"Layer": 1, "kind"`, `unknown field "Layer"`, conv},
		{`[3, 1, 1]`, `[3, 1]`, `"size" has 2 entries`, conv},
		{`[3, 1, 1]`, `[3, 3, 1]`, "weight must be (9,?,?)", conv},
		{`[3, 1, 1]`, `[999, 999, 999]`, "more than 32768 positions", conv},
		{`"stem.weight"`, `"stem.kernel"`, `"stem.kernel" is neither`, conv},
		{`"stem.weight"`, `null`, "lacks its weight", conv},
		{`"stem.bias"`, `"flags"`, "is BOOL", conv},
		{`"stem.bias"`, `"stem.bias", null, "stem.bias"`, "has 5 inputs", conv},
		{`["x", `, `["y", `, `"y" is neither`, conv}, // which comes later
		{`["sums"]}`, `["x"]}`, `"x" is empty or taken`, conv},
		{`"inputs": ["sums"]`, `"inputs": ["stem.bias"]`, "only constants", relu},
		{`"relu"`, `"relu6"`, "leaky_relu", relu},
		{`"relu"`, `"above", "threshold": "much"`, "not a number", relu},
		{`"k": 1`, `"k": 3`, "k must be from 1", top},
		{`"values", "indices"`, `"indices"`, "2 results, but 1", top},
		{`"value": "y"`, `"value": "z"`, `"z" is neither`, outputs},
		{`"name": "best"`, `"name": "scores"`, `"scores" is empty or taken`, outputs},
		{`"activate", "inputs": ["sums"], "attributes": {"function": "relu"}`, `"call", "inputs": ["sums"], "attributes": {"function": "mine"}`,
			`Go function "mine"`, relu},
	} {
		require.Contains(t, text, c.old)
		err := kit.Err(load(d, strings.Replace(text, c.old, c.changed, 1)))
		located, ok := errors.AsType[*artifact.GraphError](err)
		require.True(t, ok, "%s: %v", c.says, err)
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, c.line, located.Line, c.says)
		assert.NotEqual(t, errors.Is(err, artifact.ErrCorrupt), errors.Is(err, artifact.ErrUnsupported), c.says)
	}
	for end := range len(text) - 1 {
		require.ErrorIs(t, kit.Err(load(d, text[:end])), artifact.ErrCorrupt, end)
	}
	assert.Zero(t, device.uploads)
	require.NoError(t, kit.Err(load(d, text)))
	assert.Equal(t, 2, device.uploads)
}

func TestAGraphHasAtMostSoManyOperators(t *testing.T) {
	t.Parallel()
	var nodes strings.Builder
	for i := range ir.MaxOperators {
		fmt.Fprintf(&nodes, `{"op": "cast", "inputs": ["x"], "outputs": ["%d"]},`, i)
	}
	device := &counting{Backend: kit.CPUBackend()}
	require.ErrorIs(t, kit.Err(load(kit.Wrap(device), strings.Replace(documented(t), `"nodes": [`, `"nodes": [`+nodes.String(), 1))), tensor.ErrRange)
	assert.Zero(t, device.uploads)
}

// A stored graph leaves out the attributes that have their defaults, so those are part of the format, as the
// names and the order of the operands are. Operators and optional attributes can be added.
func TestTheOperatorsOfVersion1KeepTheirMeaning(t *testing.T) {
	t.Parallel()
	type definition struct {
		Operands []string
		Defaults map[string]any
	}
	now := map[string]definition{}
	for _, d := range op.Definitions() {
		own := definition{Operands: d.Operands}
		if d.Name != "" {
			require.NoError(t, json.Unmarshal(kit.Must(json.Marshal(d.Defaults())), &own.Defaults))
			now[d.Name] = own
		}
	}
	var released map[string]definition
	require.NoError(t, json.Unmarshal(kit.Must(os.ReadFile(kit.Testdata("graph_v1/operators.json"))), &released))
	require.NotEmpty(t, released)
	for name, want := range released {
		assert.Equal(t, want.Operands, now[name].Operands, name)
		for key, value := range want.Defaults {
			assert.Equal(t, value, now[name].Defaults[key], "%s of %s", key, name)
		}
	}
}

// FuzzGraph takes any text as far as it goes: loading, compiling, and running in little memory.
func FuzzGraph(f *testing.F) {
	f.Add(documented(f), false)
	f.Add(string(kit.Must(os.ReadFile(kit.Testdata("graph_v1/graph.json")))), true)
	stored := kit.Must(os.ReadFile(kit.Testdata("graph_v1/weights.safetensors")))
	f.Fuzz(func(t *testing.T, text string, larger bool) {
		files := fstest.MapFS{"graph.json": {Data: []byte(text)}, "weights.safetensors": {Data: weights()}}
		if larger {
			files["weights.safetensors"].Data = stored
		}
		runAnyhow(t, files)
	})
}

// runAnyhow reports whether a model got as far as running. Nothing may panic, and what loads must be saved again.
func runAnyhow(t *testing.T, files fstest.MapFS) bool {
	d := kit.CPU()
	a, err := artifact.LoadFS(d, files, ".")
	if err != nil {
		return false
	}
	require.NoError(t, a.Graph.Verify())
	written, err := graphfile.Write((*ir.Handle)(a.Graph).Graph())
	require.NoError(t, err)
	require.NoError(t, kit.Err(graphfile.Parse(written.Text)))
	plan, err := a.Graph.Compile()
	in := a.Graph.Inputs()[0]
	if err != nil || in.Stride == [3]int{} || in.Channels < 1 {
		return false
	}
	r := kit.Seeded(1)
	list := r.Cells(12, 2)
	for i := range list {
		list[i] = kit.Cell{list[i][0], list[i][1] + 2, list[i][2] + 2, list[i][3] + 2}
	}
	x := kit.Cast(r.Sparse(list, in.Channels).On(d, lattice.WithStride(in.Stride[0], in.Stride[1], in.Stride[2])), in.DType)
	(*op.Value)(x).Support().SetMeter(&op.Meter{Limit: 20 << 20})
	return kit.Err(plan.RunAll(t.Context(), x)) == nil
}

// FuzzOperators reaches deeper than changing bytes does: from a seed it builds a graph of any operators, with
// operands and attributes picked at random, and keeps each node that loads.
func FuzzOperators(f *testing.F) {
	for seed := range 6 {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed int) {
		r := kit.Seeded(seed)
		files := fstest.MapFS{"graph.json": {}, "weights.safetensors": {Data: smallWeights(r)}}
		values, nodes := []string{"x"}, []string{}
		for try := range 150 {
			results := []string{fmt.Sprint("v", try), fmt.Sprint("w", try)}[:1+r.IntN(8)/7]
			node := randomNode(r, values, results)
			files["graph.json"].Data = fmt.Appendf(nil, `{"version": 1, "nodes": [%s], "outputs": [{"name": "y", "value": %q}],
				"inputs": [{"name": "x", "dtype": "float32", "shape": [-1, 2], "stride": [2, 2, 2]}]}`,
				strings.Join(append(nodes, node), ","), results[0])
			if runAnyhow(t, files) {
				nodes = append(nodes, node)
				values = append(values, results...)
			}
		}
		require.NotEmpty(t, nodes)
	})
}

var smallShapes = [][]int{{2}, {1}, {0}, {2, 2}, {3, 2}, {2, 3}, {1, 2, 2}, {2, 2, 2}, {3, 1, 2}, {1, 2, 3, 3}, {2, 0}, {3, 4}}

// smallWeights has the tensors f0, i0, f1 and so on: floats and integers of each of smallShapes.
func smallWeights(r kit.Random) []byte {
	var entries []tensorfile.Entry
	for i, shape := range smallShapes {
		integers := make([]int32, op.Product(shape))
		for j := range integers {
			integers[j] = r.Int32N(4) - 1
		}
		entries = append(entries,
			tensorfile.Entry{Name: fmt.Sprint("f", i), DType: tensorfile.F32, Shape: shape, Data: hostmem.As[byte](r.Floats(len(integers)))},
			tensorfile.Entry{Name: fmt.Sprint("i", i), DType: tensorfile.I32, Shape: shape, Data: hostmem.As[byte](integers)})
	}
	var file bytes.Buffer
	if err := tensorfile.WriteSafetensors(&file, entries); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func pick[T any](r kit.Random, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomNode(r kit.Random, values, results []string) string {
	d := pick(r, op.Definitions()...)
	node := map[string]any{"op": cmp.Or(d.Name, "features"), "outputs": results, "inputs": []string{pick(r, values...)}}
	if d.Name == "" {
		return string(kit.Must(json.Marshal(node)))
	}
	var inputs []any
	for i, name := range d.Operands {
		switch {
		case name == op.Fused:
		case strings.HasSuffix(name, "?") && r.IntN(3) > 0:
			inputs = append(inputs, nil)
		case i == 0 && r.IntN(9) > 0 || r.IntN(2) == 0:
			inputs = append(inputs, pick(r, values...))
		default:
			inputs = append(inputs, fmt.Sprint(pick(r, "f", "f", "i"), r.IntN(len(smallShapes))))
		}
	}
	var attributes any
	_ = json.Unmarshal(kit.Must(json.Marshal(d.Defaults())), &attributes) // it has just been marshalled
	node["inputs"], node["attributes"] = inputs, varied(r, "", attributes)
	return string(kit.Must(json.Marshal(node)))
}

var words = map[string][]any{
	"kind": {"submanifold", "strided", "transposed", "generative", "linear"}, "reduction": {"sum", "mean", "max"},
	"function": {"add", "div", "max", "relu", "above", "softplus"}, "join": {"inner", "outer", "right"},
	"norm": {"layer", "softmax"}, "sampling": {"own", "linear"}, "to": {"float16", "float32", "float64", "int32", "int64"},
	"order": {[]int{1, 0}, []int{0, 4, 1, 2, 3}, []int{0, 2, 3, 1}, []int{1, 0, 2, 3}}, "hi": {[]int{4, 4, 4}},
	"shape": {[]int{-1}, []int{0, -1}, []int{-1, 2}, []int{-1, 3}, []int{0, 0, 1, 1}, []int{1, 1, -1, 2}, []int{-1, 1, 1, 1, 2}},
}

// varied changes some of the attributes.
func varied(r kit.Random, key string, attribute any) any {
	if choices := words[key]; choices != nil {
		return pick(r, choices...)
	}
	switch a := attribute.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(a)) {
			a[key] = varied(r, key, a[key])
		}
	case []any:
		if a[0] == 0.0 && key != "padding" && r.IntN(2) == 0 {
			return slices.Repeat([]int{pick(r, 1, 2, 6)}, len(a))
		}
		for i := range a {
			a[i] = varied(r, "", a[i])
		}
	case bool:
		return r.IntN(3) == 0
	case float64:
		if r.IntN(4) == 0 {
			return pick(r, -2, -1, 0, 1, 1, 2, 2, 3, 1<<20, math.MaxInt64, math.MinInt64)
		}
	}
	return attribute
}
