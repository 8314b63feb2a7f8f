package tree_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

func TestPathsFollowFieldsTagsIndicesAndKeys(t *testing.T) {
	t.Parallel()
	type network struct {
		nn.RMSNorm
		private *tensor.Tensor
		Hidden  *tensor.Tensor `lattice:"-"`
		Heads   map[string]nn.Module
		Stages  [1]struct{ DownSample *nn.Embedding } `lattice:"layers"`
		Self    *network
	}
	n := &network{private: &tensor.Tensor{}, Heads: map[string]nn.Module{"b": &nn.RMSNorm{}, "a": nn.Sequential{nil, &nn.RMSNorm{}}}}
	n.Stages[0].DownSample, n.Self = &nn.Embedding{}, n
	var paths []string
	for _, p := range tree.Parts(n) {
		if _, ok := p.Tensor(); ok {
			paths = append(paths, p.Path)
			assert.False(t, p.Copy, p.Path)
		}
	}
	assert.Equal(t, []string{"weight", "private", "heads.a.1.weight", "heads.b.weight", "layers.0.down_sample.weight"}, paths)
}

func TestAPartIsACopyUnlessAPointerOrASliceLeadsToIt(t *testing.T) {
	t.Parallel()
	root := struct {
		Field     nn.RMSNorm
		Array     [1]nn.RMSNorm
		Pointer   *[1]nn.RMSNorm
		Slice     []nn.RMSNorm
		Map       map[int]nn.RMSNorm
		Interface *any
	}{
		Pointer:   &[1]nn.RMSNorm{},
		Slice:     []nn.RMSNorm{{}},
		Map:       map[int]nn.RMSNorm{7: {}},
		Interface: new(any(nn.RMSNorm{})),
	}
	copies := map[string]bool{}
	for _, p := range tree.Parts(root) {
		if _, ok := p.Tensor(); ok {
			copies[p.Path] = p.Copy
		}
	}
	assert.Equal(t, map[string]bool{
		"field.weight": true, "array.0.weight": true, "map.7.weight": true, "interface.weight": true,
		"pointer.0.weight": false, "slice.0.weight": false,
	}, copies)
}

func TestReplaceCopiesOnlyWhatLeadsToARule(t *testing.T) {
	t.Parallel()
	type node struct {
		Hidden *int `lattice:"-"`
		none   *int
		other  *string
		loop   []any
		byKey  map[float64]*int
	}
	one := new(1)
	old := &node{Hidden: one, other: new("shared"), loop: []any{nil, one}, byKey: map[float64]*int{math.NaN(): one}}
	old.loop[0] = old.loop

	calls := 0
	got, err := tree.Replace(old, tree.For(func(n *int) (*int, error) {
		calls++
		return new(*n + 1), nil
	}))
	require.NoError(t, err)
	assert.Equal(t, 1, calls)
	assert.Equal(t, 2, *got.Hidden)
	assert.Nil(t, got.none)
	assert.Same(t, old.other, got.other)
	assert.Same(t, got.Hidden, got.loop[1])
	assert.Same(t, &got.loop[0], &got.loop[0].([]any)[0])
	require.Len(t, got.byKey, 1)
	for _, n := range got.byKey {
		assert.Same(t, got.Hidden, n)
	}
	assert.Same(t, one, old.Hidden)
	assert.Same(t, one, old.loop[1])

	refused := errors.New("refused")
	got, err = tree.Replace(old, tree.For(func(*int) (*int, error) { return nil, refused }))
	require.ErrorIs(t, err, refused)
	assert.Nil(t, got)
}

func TestSnakeCase(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"BN1": "bn1", "RMSNorm": "rms_norm", "LeakyReLU": "leaky_relu", "SiLU": "silu", "Conv0p1s1": "conv0p1s1", "Up_Conv": "up_conv", "stem": "stem",
	} {
		assert.Equal(t, want, tree.SnakeCase(name))
	}
}

func TestASuffixNeverCollidesWithAName(t *testing.T) {
	t.Parallel()
	names, got := tree.Names{}, []string{}
	for _, name := range []string{"relu", "relu_1", "relu", "relu_2", "relu"} {
		got = append(got, names.Claim(name))
	}
	assert.Equal(t, []string{"relu", "relu_1", "relu_2", "relu_2_1", "relu_3"}, got)
}
