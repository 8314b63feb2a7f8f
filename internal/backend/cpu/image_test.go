package cpu

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/backend"
)

// The results of image layers are tested in package graph. These tests are of the work that is left out.

// scene returns a 3×3 layer on a constant image, in which the given pixels differ.
func scene(t *testing.T, side int, objects ...int) imagePass {
	const channels = 64
	b, r := New(backend.Config{}), rand.New(rand.NewPCG(1, 2))
	src := b.Matrix(backend.Float32, side*side, channels)
	fill(backend.Host[float32](src), 0.5)
	for _, pixel := range objects {
		rowsOf(src).Row(pixel, channels)[channels-1] = r.Float32()
	}
	table := b.Matrix(backend.Int32, side*side, 9)
	taps := backend.Host[int32](table)
	for i := range taps {
		y, x := i/9/side+i%9/3-1, i/9%side+i%3-1
		if taps[i] = -1; min(y, x) >= 0 && max(y, x) < side {
			taps[i] = int32(y*side + x)
		}
	}
	m, err := b.LoadMap(table, side*side)
	require.NoError(t, err)
	kernel := backend.Geometry{Size: [3]int{3, 3, 1}, Padding: [3]int{1, 1, 0}}.WithDefaults()
	size := [2]int{side, side}
	layer := backend.ImageLayer{In: size, Out: size, Kernel: kernel, InChannels: channels, OutChannels: channels}
	return imagePass{b: b, dst: b.Matrix(backend.Float32, side*side, channels), src: src, m: m, layer: layer}
}

func TestOnlyWhatIsNearAnObjectIsComputed(t *testing.T) {
	const side = 40
	p, computed := scene(t, side, 10*side+10, 10*side+20, 30*side+5), 0
	p.direct = func(dst, _ backend.Matrix, _ backend.Map) error {
		computed += dst.Rows
		return nil
	}
	require.NoError(t, p.run(t.Context()))
	require.Equal(t, 3*9+4+4+1, computed, "each object's reach, the corners, a pixel of each edge, and the background")
}

func TestAnImageLayerCanBeCancelled(t *testing.T) {
	p := scene(t, 16, 100)
	require.True(t, p.b.Transforms(p.layer))
	weights := p.b.Matrix(backend.Float32, 9*p.src.Cols, p.dst.Cols)
	fill(backend.Host[float32](weights), 1)
	plain, err := p.b.Pack(weights, 9, 1)
	require.NoError(t, err)
	transformed, err := p.b.PackTransformed(weights)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, w := range []backend.Weights{transformed, nil} {
		require.ErrorIs(t, p.b.ConvImage(ctx, p.dst, p.src, plain, w, p.m, p.layer, backend.Epilogue{}), context.Canceled)
	}
}
