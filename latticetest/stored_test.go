package latticetest_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

// bits returns the cells and the bytes of every output.
func bits(t *testing.T, g *graph.Graph, inputs []graph.Value) (all []any) {
	outputs, err := kit.Must(g.Compile()).RunAll(t.Context(), inputs...)
	require.NoError(t, err)
	for _, y := range ir.UnwrapAll(outputs) {
		if y.Support() != nil {
			all = append(all, kit.Must(op.HostCells(y)), y.Support().Layout())
		}
		all = append(all, y.Type().String(), kit.Must(op.Download[byte](y)))
	}
	return all
}

func TestEveryOperatorIsTracedSavedLoadedAndRunToTheSameBits(t *testing.T) {
	t.Parallel()
	stored := map[string]bool{}
	for _, name := range []string{"ref", "cpu", "cudasim"} {
		d := kit.Must(tensor.Open(name))
		defer func() { _ = d.Close() }()
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.BFloat16}[:kit.Scaled(d, 2, 1)] {
			for name, p := range problems(d, dtype, 24, 6) {
				dir := t.TempDir()
				require.NoError(t, kit.Err((&artifact.Artifact{Graph: p.graph}).Save(dir)), name)
				loaded, err := artifact.Loader{Functions: []*graph.Function{square}}.Load(d, dir)
				require.NoError(t, err, name)
				require.Equal(t, bits(t, p.graph, p.inputs), bits(t, loaded.Graph, p.inputs), "%s in %v on %s", name, dtype, d.Name())

				var file struct{ Nodes []struct{ Op string } }
				require.NoError(t, json.Unmarshal(kit.Must(os.ReadFile(filepath.Join(dir, "graph.json"))), &file))
				for _, n := range file.Nodes {
					stored[n.Op] = true
				}
			}
		}
	}
	all := []string{"features"}
	for _, d := range op.Definitions() {
		if d.Name != "" {
			all = append(all, d.Name)
		}
	}
	assert.ElementsMatch(t, all, slices.Collect(maps.Keys(stored)), "each operator needs a case")
}

// An operator that is not defined would escape the test above.
func TestEveryOperatorIsDefined(t *testing.T) {
	t.Parallel()
	var written, defined, unnamed []string
	paths := slices.Concat(kit.Must(filepath.Glob("../internal/op/*.go")), kit.Must(filepath.Glob("../internal/op/*/*.go")))
	if paths == nil {
		t.Skip("the sources are not beside this binary")
	}
	for _, path := range paths {
		file := kit.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.Name == "Infer" {
				written = append(written, file.Name.Name+"."+strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"))
			}
		}
	}
	for _, d := range op.Definitions() {
		name := strings.TrimPrefix(fmt.Sprintf("%T", d.Defaults()), "*")
		defined = append(defined, name)
		if d.Name == "" {
			unnamed = append(unnamed, name)
		}
	}
	assert.ElementsMatch(t, append(written, "norm.Live"), defined) // which has the Infer of norm.Batch
	onlyCompilingMakes := []string{
		"bev.StackPixels", "conv.encode", "conv.integerConv", "dense.ToImage", "dense.ToPixels", "norm.Live", "op.Pick", "pointwise.Affine",
	}
	assert.ElementsMatch(t, onlyCompilingMakes, unnamed)
}
