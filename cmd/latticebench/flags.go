package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/tensor"
)

var precisions = map[string]tensor.DType{"f32": tensor.Float32, "tf32": tensor.Float32, "f16": tensor.Float16, "bf16": tensor.BFloat16, "int8": tensor.Int8}

func precisionName(dtype tensor.DType) string {
	for name, d := range precisions {
		if d == dtype && name != "tf32" {
			return name
		}
	}
	return dtype.String()
}

// commonFlags are those of every command that computes.
type commonFlags struct {
	maps, isa string
	json      bool
}

func (f *commonFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.maps, "maps", "auto", "`ROUTE` that builds kernel maps: auto, hash or merge")
	cmd.Flags().StringVar(&f.isa, "isa", "", "the CPU kernels for instruction set `NAME`, such as avx2 or portable (default: the fastest)")
	registerJSON(cmd, &f.json)
}

// deviceFlags choose one device and precision.
type deviceFlags struct {
	commonFlags
	backend, precision string
	threads            int
}

func (f *deviceFlags) register(cmd *cobra.Command) {
	f.commonFlags.register(cmd)
	cmd.Flags().StringVar(&f.backend, "backend", "auto", "back end `NAME`, as 'devices' lists them; auto is cuda if it works, else cpu")
	cmd.Flags().StringVar(&f.precision, "precision", "", "`TYPE` of weights and features: f32, tf32, f16, bf16 or int8 (default f32, or int8 for a quantized model)")
	registerThreads(cmd, &f.threads)
}

func registerThreads(cmd *cobra.Command, threads *int) {
	cmd.Flags().IntVar(threads, "threads", 0, "use at most `N` threads (default: every core)")
}

func (f *deviceFlags) check() error {
	if f.precision != "" && precisions[f.precision] == 0 {
		return fmt.Errorf("--precision %s is not supported: choose from f32, tf32, f16, bf16, int8", f.precision)
	}
	if precisions[f.precision] == tensor.Int8 && f.backend == "auto" {
		f.backend = "cpu" // a card has no int8 kernels
	}
	return nil
}

func (f *deviceFlags) open(cmd *cobra.Command, name string) (*tensor.Device, error) {
	opts := []tensor.Option{
		tensor.WithThreads(f.threads), tensor.WithRoute(tensor.Route(f.maps)), tensor.WithISA(f.isa),
		tensor.WithCompileNotice(func() { note(cmd, "the driver is compiling kernels for this card, which it keeps for later runs") }),
	}
	if f.precision == "tf32" {
		opts = append(opts, tensor.WithTF32())
	}
	return tensor.Open(name, opts...)
}

func checkRepeat(cmd *cobra.Command, repeat int) error {
	if cmd.Flags().Changed("repeat") && repeat < 1 {
		return fmt.Errorf("--repeat %d: it must be at least 1", repeat)
	}
	return nil
}

// checkVoxel refuses the one size that the library would take for none given. The library checks the others.
func checkVoxel(size float64) error {
	if size == 0 {
		return fmt.Errorf("%w: voxel size 0: it must be positive", tensor.ErrArgument)
	}
	return nil
}

// usageOrFailed is for calls whose arguments all come from flags.
func usageOrFailed(err error) error {
	if errors.Is(err, tensor.ErrArgument) {
		return err
	}
	return failed(err)
}
