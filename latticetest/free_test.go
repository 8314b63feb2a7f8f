package latticetest_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// scene is all that a call uses, on a device of its own.
type scene struct {
	device    *tensor.Device
	x, coarse sparse
	coords    *tensor.Tensor
	xyz       *tensor.Tensor
	down      *nn.StridedConv
	up        *nn.TransposedConv
	norm      *nn.BatchNorm
	net       nn.Sequential
	graph     *graph.Graph
	plan      *graph.Plan
}

func newScene(t *testing.T, name string, rows int) *scene {
	const channels = 4
	d := kit.Must(tensor.Open(name))
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	r := kit.Seeded(1)
	b := nn.NewBuilder(d, 1)
	halve := kmap.Cube(2).WithStride(2)
	s := &scene{
		device: d,
		x:      r.Sparse(r.Cells(rows, 2), channels).On(d),
		xyz:    kit.Dense(d, r.Floats(3*rows), rows, 3),
		down:   b.StridedConv(channels, channels, halve),
		up:     b.TransposedConv(channels, channels, halve),
		norm:   b.BatchNorm(channels),
	}
	s.up.Bias = b.Uniform(1, channels)
	s.net = nn.Sequential{s.down, s.norm, nn.ReLU{}, s.up}
	s.coords = kit.Must(s.x.Coords())
	s.coarse = kit.Must(s.down.Forward(s.x))
	s.graph = kit.Must(graph.Trace(s.net, graph.Input{Device: d, Channels: channels}))
	s.plan = kit.Must(s.graph.Compile())
	return s
}

func valuesOf[T any](result T, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return op.DownloadAs[float64](ir.Unwrap(result).Dense())
}

var calls = map[string]func(*testing.T, *scene) ([]float64, error){
	"layers": func(_ *testing.T, s *scene) ([]float64, error) { return valuesOf(s.net.Forward(s.x)) },
	"plan":   func(t *testing.T, s *scene) ([]float64, error) { return valuesOf(s.plan.Run(t.Context(), s.x)) },
	"back up": func(_ *testing.T, s *scene) ([]float64, error) {
		return valuesOf(conv.Transposed(s.coarse, s.up.Weight, s.up.Geometry))
	},
	"gradient": func(t *testing.T, s *scene) ([]float64, error) {
		g, err := train.Differentiate(t.Context(), s.graph, train.CrossEntropy{Labels: make([]int32, s.x.Len())}, s.x)
		if err != nil {
			return nil, err
		}
		return valuesOf(g.Weights["0.weight"], nil)
	},
	"step": func(t *testing.T, s *scene) ([]float64, error) {
		trainer, err := train.New(s.graph, train.Config{})
		if err != nil {
			return nil, err
		}
		loss, err := trainer.Step(t.Context(), train.CrossEntropy{Labels: make([]int32, s.x.Len())}, s.x)
		return []float64{loss}, err
	},
	"map": func(_ *testing.T, s *scene) ([]float64, error) {
		return valuesOf(kmap.Build(s.coords, s.coords, kmap.Cube(2)))
	},
	"batches": func(_ *testing.T, s *scene) ([]float64, error) {
		clouds, err := lattice.Split(s.x)
		if err != nil {
			return nil, err
		}
		return valuesOf(lattice.Batch(clouds...))
	},
	"points": func(_ *testing.T, s *scene) ([]float64, error) {
		voxels, points, err := lattice.Voxelize(s.xyz, s.x.Features(), lattice.Cubes(0.1))
		if err != nil {
			return nil, err
		}
		return valuesOf(points.Gather(voxels))
	},
}

var frees = map[string]func(*scene){
	"features": func(s *scene) {
		s.x.Features().Free()
		s.coarse.Free()
		s.coords.Free()
	},
	"cells":        func(s *scene) { s.x.FreeCells() },
	"coarse cells": func(s *scene) { s.coarse.FreeCells() },
	"weights": func(s *scene) {
		s.up.Bias.Free()
		s.up.Weight.Free()
		s.norm.Variance.Free()
		s.down.Weight.Free()
	},
	"device": func(s *scene) { _ = s.device.Close() },
}

// scribble writes over whatever has just gone back to the pool.
func (s *scene) scribble(rows int) {
	for size := 16; size <= 16*rows; size += size / 4 {
		_, _ = tensor.New(s.device, make([]float32, size)) // an error once the device is closed
	}
}

func TestFreeingDuringACallGivesTheRightResultOrAnError(t *testing.T) {
	for name, rows := range map[string]int{"cpu": 2000, "ref": 200, "cudasim": 8} {
		for callName, call := range calls {
			if name == "cudasim" && callName != "plan" && callName != "back up" {
				continue // the interpreter is slow
			}
			reference := newScene(t, name, rows)
			start := time.Now()
			want := kit.Must(call(t, reference))
			delay := time.Since(start) / 4
			for freeName, free := range frees {
				t.Run(name+","+callName+","+freeName, func(t *testing.T) {
					s := newScene(t, name, rows)
					var freeing sync.WaitGroup
					defer freeing.Wait()
					freeing.Go(func() {
						time.Sleep(delay)
						free(s)
						s.scribble(rows)
					})
					for range 2 {
						got, err := call(t, s)
						if !errors.Is(err, tensor.ErrArgument) && !errors.Is(err, tensor.ErrDevice) {
							require.NoError(t, err)
							require.True(t, slices.Equal(want, got), "the result is wrong")
						}
					}
				})
			}
		}
	}
}

func TestHeldMemoryGoesBackWithItsLastHolder(t *testing.T) {
	s := newScene(t, "cpu", 200)
	data := ir.Unwrap(s.x).Data()
	want := kit.Must(tensor.Values[float32](s.x.Features()))
	address := &backend.Host[float32](data)[0]
	fresh := func() *float32 {
		return &backend.Host[float32](ir.Unwrap(kit.Dense(s.device, make([]float32, len(want)))).Data())[0]
	}

	holds := op.Hold(ir.Unwrap(s.x))
	s.x.Free()
	require.ErrorContains(t, kit.Err(s.net.Forward(s.x)), "has been freed")
	require.NotSame(t, address, fresh())
	require.Equal(t, want, backend.Host[float32](data))
	holds.Release()
	require.Same(t, address, fresh())
}
