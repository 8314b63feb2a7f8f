package nn_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/latticetest"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

func oneCell(d *tensor.Device) *lattice.Tensor {
	return kit.Sparse{Cells: []kit.Cell{{}}, Channels: 2, Features: []float32{1, 2}}.On(d)
}

func requireRefused(t *testing.T, err error, says string) {
	t.Helper()
	require.ErrorIs(t, err, tensor.ErrArgument)
	require.ErrorContains(t, err, says)
}

// requireNamed checks each way to use a module but calling it.
func requireNamed(t *testing.T, m nn.Module, x *lattice.Tensor, says string) {
	t.Helper()
	requireRefused(t, kit.Err(graph.Trace(m, graph.Input{Device: x.Device(), Channels: 2})), says)
	subject := latticetest.Prepare(m)
	requireRefused(t, kit.Err(subject.On("ref", x)), says)
	require.NoError(t, subject.Close())
}

func TestANilLayerInAContainerIsNamed(t *testing.T) {
	x := oneCell(kit.CPU())
	relu := nn.ReLU{}
	for _, none := range []nn.Module{
		nil, (*nn.Linear)(nil), (*nn.ReLU)(nil), (*nn.Sequential)(nil), latticetest.Func[*lattice.Tensor](nil),
	} {
		unet := func(stem, encoder, upsample, fuse nn.Module) nn.Module {
			return &nn.UNet{Stem: stem, Encoders: []nn.Module{encoder}, Decoders: []nn.Decoder{{upsample, fuse}}}
		}
		for _, c := range []struct {
			module      nn.Module
			place, path string
		}{
			{nn.Sequential{relu, nn.Sequential{none}}, "layer 1: layer 0: ", "1.0"},
			{&nn.Residual{Body: none}, "main: ", "main"},
			{&nn.Parallel{Left: none, Right: relu}, "left: ", "left"},
			{&nn.Parallel{Left: relu, Right: none}, "right: ", "right"},
			{unet(none, relu, relu, relu), "stem: ", "stem"},
			{unet(relu, none, relu, relu), "encoder 0: ", "encoders.0"},
			{unet(relu, relu, none, relu), "upsample 0: ", "decoders.0.upsample"},
			{unet(relu, relu, relu, none), "fuse 0: ", "decoders.0.fuse"},
		} {
			says := "the layer " + c.path + " is nil"
			requireRefused(t, kit.Err(c.module.Forward(x)), c.place)
			requireNamed(t, c.module, x, says)
			requireRefused(t, kit.Err(precision.Convert(c.module, tensor.Float16)), says)
			requireRefused(t, checkpoint.Load(c.module, "unread.pt", checkpoint.Spconv), says)
		}
		requireRefused(t, kit.Err(nn.Stages{relu, none}.Forward(x)), "stage 1: ")
		requireNamed(t, none, x, "is nil")
	}
	requireNamed(t, &nn.Residual{Body: relu, Shortcut: (*nn.Linear)(nil)}, x, "the layer shortcut is nil")
}

func TestEveryMethodOfANilLayerGivesAnError(t *testing.T) {
	for _, layer := range []any{
		(*nn.SubmanifoldConv)(nil), (*nn.StridedConv)(nil), (*nn.TransposedConv)(nil), (*nn.GenerativeConv)(nil),
		(*nn.Linear)(nil), (*nn.Embedding)(nil), (*nn.BEVConv)(nil), (*nn.DenseBEVConv)(nil),
		(*nn.BatchNorm)(nil), (*nn.LayerNorm)(nil), (*nn.RMSNorm)(nil), (*nn.InstanceNorm)(nil), (*nn.GroupNorm)(nil),
		(*nn.Residual)(nil), (*nn.Parallel)(nil), (*nn.UNet)(nil),
	} {
		for _, method := range reflect.ValueOf(layer).Methods() {
			var arguments []reflect.Value
			for parameter := range method.Type().Ins() {
				arguments = append(arguments, reflect.Zero(parameter))
			}
			requireRefused(t, method.Call(arguments)[1].Interface().(error), reflect.TypeOf(layer).String())
		}
	}
}

func TestANilWeightIsNamed(t *testing.T) {
	x := oneCell(kit.CPU())
	ones := kit.Dense(x.Device(), []float32{1, 1})
	point := kmap.Cube(1)
	for _, c := range []struct {
		layer nn.Module
		name  string
	}{
		{&nn.SubmanifoldConv{Geometry: point}, "weight"},
		{&nn.StridedConv{Geometry: point}, "weight"},
		{&nn.TransposedConv{Geometry: point}, "weight"},
		{&nn.GenerativeConv{Geometry: point}, "weight"},
		{&nn.Linear{Bias: ones}, "weight"},
		{&nn.BEVConv{}, "weight"},
		{&nn.BatchNorm{Variance: ones}, "running_mean"},
		{&nn.BatchNorm{Mean: ones}, "running_var"},
	} {
		m := nn.Sequential{c.layer}
		says := "the tensor 0." + c.name + " is nil"
		requireRefused(t, kit.Err(m.Forward(x)), "layer 0: ")
		requireNamed(t, m, x, says)
		requireRefused(t, checkpoint.Load(m, "unread.pt", checkpoint.Spconv), says)
	}
}

// own calls its layers itself. Extra is optional.
type own struct {
	Stem  *nn.LayerNorm
	Body  nn.Module
	Extra *nn.Linear
}

func (o *own) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	x, err := o.Stem.Forward(x)
	if err != nil {
		return nil, err
	}
	return o.Body.Forward(x)
}

func TestANilLayerInAUsersModuleIsNamedOnlyIfItIsCalled(t *testing.T) {
	x := oneCell(kit.CPU())
	requireNamed(t, &own{Body: nn.ReLU{}}, x, "the layer stem is nil")
	requireNamed(t, &own{Stem: &nn.LayerNorm{}}, x, "the layer body is nil")

	whole := kit.Must(precision.Convert(&own{Stem: &nn.LayerNorm{}, Body: nn.ReLU{}}, tensor.Float32))
	input := graph.Input{Device: x.Device(), Channels: 2}
	require.NoError(t, kit.Err(graph.Trace(whole, input)))

	whole.Body = latticetest.Func[*lattice.Tensor](func(*lattice.Tensor) (*lattice.Tensor, error) { panic("its own") })
	require.PanicsWithValue(t, "its own", func() { _, _ = graph.Trace(whole, input) })
}
