package mlir

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func fixtures() (texts []string) {
	for _, path := range kit.Must(filepath.Glob(kit.Testdata("conformance/*/graph.mlir"))) {
		texts = append(texts, string(kit.Must(os.ReadFile(path))))
	}
	return texts
}

func TestTheFixturesUseAll31Operations(t *testing.T) {
	used := map[string]bool{}
	for _, text := range fixtures() {
		m := kit.Must(Parse(text))
		for _, o := range m.body {
			used[o.name] = true
		}
	}
	assert.Len(t, used, 31)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(dialect)), slices.Collect(maps.Keys(used)))
}

var shorthand = strings.NewReplacer(
	"S32", valueType{kind: sparse, element: "f32"}.String(), "S16", valueType{kind: sparse, element: "f16"}.String(),
	"D32", "tensor<?x3xf32>", "D16", "tensor<?x3xf16>", "COORDS", "tensor<?x4xi32>", "INDEX", "tensor<?xi32>", "ONE", "tensor<1xi32>",
	"K3", "array<i64: 3, 3, 3>", "K1", "array<i64: 1, 1, 1>", "K0", "array<i64: 0, 0, 0>", "F1", "array<f64: 1.0, 1.0, 1.0>",
	"ACC", `accumulation = "canonical_f32"`, "WC", "!lattice.weight<conv3d, f32>", "WB", "!lattice.weight<bias, f32>",
	"WL", "!lattice.weight<linear, f32>", "WS", "!lattice.weight<channel, f32>", "WE", "!lattice.weight<embedding, f32>", "DIGEST", digest,
)

const valid = `module attributes {
  lattice.ir_version = 2,
  lattice.schema_digest = "DIGEST",
  lattice.input_names = ["c", "f", "n", "i", "h", "s16"],
  lattice.input_roles = ["sparse_coords", "sparse_features", "sparse_active", "tensor", "tensor", "tensor"],
  lattice.output_names = ["output"],
  lattice.output_roles = ["sparse_tensor"],
  lattice.weight_file = "weights.safetensors"
} {
  func.func @forward(%c: COORDS, %f: D32, %n: ONE, %i: INDEX, %h: D16, %s16: S16) -> S32 {
    %w = lattice.weight @w {storage_key = "w", layout = #lattice.weight_layout<conv3d_o_xyz_i>, packing = #lattice.packing<int4, group_size = 32, scale_dtype = f16, mode = affine>} : WC
    %b = lattice.weight @b {storage_key = "b", layout = #lattice.weight_layout<bias_c>, packing = #lattice.packing<dense>} : WB
    %l = lattice.weight @l {storage_key = "l", layout = #lattice.weight_layout<linear_o_i>, packing = #lattice.packing<dense>} : WL
    %g = lattice.weight @g {storage_key = "g", layout = #lattice.weight_layout<channel_c>, packing = #lattice.packing<dense>} : WS
    %e = lattice.weight @e {storage_key = "e", layout = #lattice.weight_layout<embedding_n_c>, packing = #lattice.packing<dense>} : WE
    %x = lattice.sparse.make %c, %f, %n {stride = K1, coord_order = #lattice.coord<batch_x_y_z>} : (COORDS, D32, ONE) -> S32
    %p, %q, %r = lattice.sparse.decompose %x : S32 -> (COORDS, D32, ONE)
    %1 = lattice.sparse.with_features %x, %f : (S32, D32) -> S32
    %2 = lattice.sparse.reindex %x, %x {fill = -1.5 : f32} : (S32, S32) -> S32
    %3 = lattice.sparse.cat %x, %x {join = #lattice.join<inner>} : (S32, S32) -> S32
    %4 = lattice.conv3d %x, %w, %b {kernel_size = K3, stride = K1, padding = K0, dilation = K1, ACC} : (S32, WC, WB) -> S32
    %5 = lattice.subm_conv3d %x, %w {kernel_size = K3, dilation = K1, ACC} : (S32, WC) -> S32
    %6 = lattice.normalized_generative_conv_transpose3d %x, %w {kernel_size = K3, stride = K1, eps = 1.0e-05 : f32, ACC} : (S32, WC) -> S32
    %7 = lattice.global_pool %x {mode = #lattice.pool_mode<sum>, batch_size = -1 : i64} : (S32) -> D32
    %8 = lattice.voxelize %f, %f, %i, %i {voxel_size = F1, origin = array<f64: 1e-05, 0.0, -2>, reduction = #lattice.voxel_reduction<sum>, stride = K1} : (D32, D32, INDEX, INDEX) -> S32
    %9 = lattice.devoxelize %f, %x, %i, %n {voxel_size = F1, origin = F1, interpolation = #lattice.point_interpolation<"linear">} : (D32, S32, INDEX, ONE) -> D32
    %10 = lattice.linear %f, %l : (D32, WL) -> D32
    %11 = lattice.activation %f {kind = #lattice.activation<relu>, approximate = #lattice.gelu_approx<none>, alpha = 0.0 : f32, beta = 1.0 : f32, threshold = 20.0 : f32} : (D32) -> D32
    %12 = lattice.layer_norm %f, %g, %b {eps = 0.00001 : f32} : (D32, WS, WB) -> D32
    %13 = lattice.elementwise %f {kind = "exp"} : (D32) -> D32
    %14 = lattice.softmax %f {axis = 1} : (D32) -> D32
    %a.b$c-d = lattice.embedding_lookup %i, %e : (INDEX, WE) -> D32
    return %x : S32
  }
}
`

func TestEveryFaultIsRefusedAtItsLine(t *testing.T) {
	require.NoError(t, kit.Err(Parse(shorthand.Replace(valid))))
	// Each case edits the first line that holds `in`. A fault of the module is at line 1.
	for _, c := range []struct {
		in, says string
		edits    []string
	}{
		{"ir_version", "version 1, and only", []string{"2", "1"}},
		{"ir_version", "newer", []string{"2,", "3, lattice.more = {a},"}},
		{"ir_version", "1:1: attribute lattice.ir_version is missing", []string{"ir_version", "other"}},
		{"digest", "schema_digest must be", []string{"DIGEST", "00"}},
		{"weight_file", "weight_file must be", []string{"weights.", "../w."}},
		{"input_names", "6 distinct names", []string{`"h"`, `"i"`}},
		{"input_names", "6 distinct names", []string{`"h"`, `""`}},
		{"input_names", "6 distinct names", []string{`"h", `, ``}},
		{"input_roles", "6 roles", []string{`"tensor"`, `"sparse_tensor"`}},
		{"output_roles", "1 roles", []string{`"sparse_tensor"`, ``}},
		{"output_names", "not closed", []string{`"]`, `]`}},
		{"@forward", "named @forward", []string{"forward", "main"}},
		{"@forward", "no results", []string{"-> S32", "-> ()"}},
		{"@forward", "rank must be 3", []string{"S16", "!lattice.sparse_tensor<rank = 2, coord = batch_x_y_z, feature = row_channel, dtype = f16>"}},
		{"@forward", "element type", []string{"D16", "tensor<?x3xf64>"}},
		{"@forward", "defined twice", []string{"%h", "%f"}},
		{"return", "exactly one function", []string{"S32", "S32 } func.func @other"}},
		{"return", "more than one block", []string{"S32", "S32 ^bb1: return"}},
		{"return", "%x is !lattice.sparse_tensor", []string{"S32", "S16"}},
		{"return", "%s16 is", []string{"%x : S32", "%s16 : S16"}},
		{"return", "expected an operation or a return", []string{"return", "yield"}},
		{"%14", "arith.negf is not", []string{"lattice.softmax", "arith.negf"}},
		{"%14", "lattice.sort is not", []string{"softmax", "sort"}},
		{"%14", "%14 is used before", []string{"%f", "%14"}},
		{"%14", "%13 is defined twice", []string{"%14", "%13"}},
		{"%14", "%f is tensor<?x3xf32>, not tensor<?x3xf16>", []string{"(D32)", "(D16)"}},
		{"%14", "-1 or 1", []string{"axis = 1", "axis = 0"}},
		{"%14", "given twice", []string{"axis = 1", "axis = 1, axis = 1"}},
		{"%14", "must be tensor<?x?xf32>", []string{"%f", "%h", "D32", "D16"}},
		{"%13", `"exp" or "round"`, []string{"exp", "log"}},
		{"%w =", "storage_key must be", []string{`"w"`, `""`}},
		{"%w =", "family must be", []string{"WC", "!lattice.weight<conv2d, f32>"}},
		{"%w =", "must have layout", []string{"conv3d_o_xyz_i", "linear_o_i"}},
		{"%w =", "layout must be", []string{"xyz", "zyx"}},
		{"%w =", "group_size must be positive", []string{"= 32", "= 0"}},
		{"%w =", "scale_dtype must be", []string{"f16", "bf16"}},
		{"%w =", "mode must be affine", []string{"affine", "symmetric"}},
		{"%b =", "cannot be packed", []string{"dense", "int8, group_size = 32, scale_dtype = f16, mode = affine"}},
		{"%x =", "must be tensor<?x4xi32>", []string{"%c", "%i", "COORDS", "INDEX"}},
		{"%x =", "must be tensor<1xi32>", []string{"%n", "%i", "ONE", "INDEX"}},
		{"%x =", "must be tensor<?x?xT>", []string{"%f", "%i", "D32", "INDEX"}},
		{"%x =", "dtypes differ", []string{"S32", "S16"}},
		{"%x =", "three integers from 1", []string{"K1", "array<i64: 1, 1>"}},
		{"%p,", "2 results", []string{", %r", "", ", ONE", ""}},
		{"%1 =", "dtypes differ", []string{"%f", "%h", "D32", "D16"}},
		{"%2 =", "dtypes differ", []string{"-> S32", "-> S16"}},
		{"%2 =", "finite decimal", []string{"-1.5", "inf.0"}},
		{"%2 =", "finite f32", []string{"-1.5", "1.0e39"}},
		{"%2 =", "must be an f32", []string{"-1.5 : f32", "1"}},
		{"%3 =", "dtypes differ", []string{"%x {", "%s16 {", "S32)", "S16)"}},
		{"%3 =", "inner|left|right|outer", []string{"inner", "cross"}},
		{"%3 =", "join must be", []string{"lattice.join", "lattice.coord"}},
		{"%4 =", "padding must be", []string{"K0", "array<i64: 0, -1, 0>"}},
		{"%4 =", "kernel_size must be", []string{"K3", "K0"}},
		{"%4 =", "dilation is missing", []string{"dilation = K1, ", ""}},
		{"%4 =", "accumulation must be", []string{"ACC", `accumulation = "f16"`}},
		{"%4 =", "family conv3d", []string{"%w", "%l", "WC", "WL"}},
		{"%4 =", "family bias", []string{"%b", "%g", "WB", "WS"}},
		{"%4 =", "must be a sparse tensor", []string{"%x", "%f", "(S32", "(D32"}},
		{"%4 =", "1 operands", []string{", %w, %b", "", ", WC, WB", ""}},
		{"%5 =", "must be odd", []string{"K3", "array<i64: 3, 2, 3>"}},
		{"%5 =", "no attribute stride", []string{"ACC", "ACC, stride = K1"}},
		{"%6 =", "no attribute padding", []string{"ACC", "ACC, padding = K0"}},
		{"%6 =", "eps must be", []string{"1.0e-05", "0.0"}},
		{"%7 =", "from -1 up", []string{"-1", "-2"}},
		{"%7 =", "dtypes differ", []string{"D32", "D16"}},
		{"%7 =", "result, %7, must be", []string{"D32", "tensor<?xf32>"}},
		{"%8 =", "voxel_size must be", []string{"F1", "array<f64: 1.0, 0.0, 1.0>"}},
		{"%8 =", "its points", []string{"%f, %f", "%h, %f", "(D32", "(D16"}},
		{"%8 =", "its features", []string{"%f, %f", "%f, %h", "D32, INDEX", "D16, INDEX"}},
		{"%8 =", "its indices", []string{"%i, %i", "%c, %i", "INDEX,", "COORDS,"}},
		{"%9 =", "dtypes differ", []string{"-> D32", "-> D16"}},
		{"%10 =", "family linear", []string{"%l", "%w", "WL", "WC"}},
		{"%10 =", "dtypes differ", []string{"-> D32", "-> D16"}},
		{"%11 =", "alpha must be", []string{"alpha = 0.0", "alpha = -0.1"}},
		{"%11 =", "beta must be", []string{"beta = 1.0", "beta = 0.0"}},
		{"%12 =", "family channel", []string{"%g", "%b", "WS", "WB"}},
		{"embedding_lookup", "family embedding", []string{"%e", "%l", "WE", "WL"}},
		{"embedding_lookup", "its result", []string{"D32", "D16"}},
	} {
		lines := strings.Split(valid, "\n")
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, c.in) })
		lines[at] = strings.NewReplacer(c.edits...).Replace(lines[at])
		err := kit.Err(Parse(shorthand.Replace(strings.Join(lines, "\n"))))
		require.ErrorContains(t, err, c.says, lines[at])
		if located, _ := errors.AsType[*fault.TextError](err); !strings.HasPrefix(c.says, "1:1:") {
			assert.Equal(t, at+1, located.Line, err)
		}
	}
	rows := strings.NewReplacer("COORDS", "tensor<5x4xi32>", "D32", "tensor<6x3xf32>").Replace(valid)
	assert.ErrorContains(t, kit.Err(Parse(shorthand.Replace(rows))), "16:10: lattice.sparse.make: the coordinates have 5 rows")
}

// meaning lists all of a module but the places in its text.
func meaning(m *Module) (all []any) {
	whole := &operation{operands: m.arguments, results: m.returned, attributes: m.attributes}
	for _, o := range append([]*operation{whole}, m.body...) {
		all = append(all, o.name)
		for _, v := range slices.Concat(o.operands, o.results) {
			all = append(all, v.name, v.typ)
		}
		for _, a := range o.attributes {
			all = append(all, a.name, a.value)
		}
	}
	return all
}

func TestLayoutDoesNotMatter(t *testing.T) {
	text := shorthand.Replace(valid)
	want := meaning(kit.Must(Parse(text)))
	for _, variant := range []string{
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		strings.ReplaceAll(text, " ", " // a \"comment\" {\n\t") + "// the end",
		regexp.MustCompile(`\s*([=,:(){}<>]|->)\s*`).ReplaceAllString(text, "$1"),
		strings.NewReplacer("return", "func.return", "-> !lattice.sparse_tensor<rank = 3, coord = batch_x_y_z, feature = row_channel, dtype = f32> {",
			"-> (!lattice.sparse_tensor<rank = 3, coord = \"batch_x_y_z\", feature = row_channel, dtype = f32>) {").Replace(text),
	} {
		assert.Equal(t, want, meaning(kit.Must(Parse(variant))))
	}
	for end := range len(text) - 1 {
		require.ErrorIs(t, kit.Err(Parse(text[:end])), tensorfile.ErrCorrupt, end)
	}
}

func FuzzParseAndTrace(f *testing.F) {
	paths := kit.Must(filepath.Glob(kit.Testdata("conformance/*/" + WeightFile)))
	for i, text := range fixtures() {
		f.Add(text, uint8(i))
	}
	d := (*op.Device)(kit.Ref())
	f.Fuzz(func(t *testing.T, text string, which uint8) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		weights := kit.Must(tensorfile.Open(paths[int(which)%len(paths)]))
		defer weights.Close()
		if g, err := m.Trace(d, weights, true); err == nil {
			require.NoError(t, g.Verify())
		}
	})
}
