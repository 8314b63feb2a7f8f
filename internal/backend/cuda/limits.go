package cuda

import (
	"time"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
)

// MeasureLimits implements backend.Limited. A rate that cannot be measured is 0.
func (b *Backend) MeasureLimits(dtype backend.DType) backend.Limits {
	return backend.Limits{FloatOps: b.multiplyPeak(dtype), Bytes: b.memoryPeak()}
}

// bestRate doubles the size of some work until it takes long enough, and returns the most of it in a second.
func (b *Backend) bestRate(size, most int, work func(t *task, size int) (step func())) (best float64) {
	const longEnough, tries = 5 * time.Millisecond, 5
	for left := tries; left > 0; {
		t := b.begin()
		step := work(t, size)
		elapsed, err := b.Time(func() error {
			step()
			return nil
		})
		if t.End(&err); err != nil {
			return 0
		}
		if elapsed < longEnough && 2*size <= most {
			size *= 2
			continue
		}
		best, left = max(best, float64(size)/elapsed.Seconds()), left-1
	}
	return best
}

// multiplyPeak times the instruction that convolutions of a dtype use.
func (b *Backend) multiplyPeak(dtype backend.DType) float64 {
	const blocksEach, chains = 4, 8 // for each multiprocessor; and as in peak.cu
	card := b.Device.Card()
	name, mulAdds := "peak_f32", 1 // of a thread, in one instruction
	switch {
	case dtype == backend.Float16:
		name, mulAdds = "peak_f16", 64
	case dtype == backend.BFloat16 && card.Capability >= 80:
		name, mulAdds = "peak_bf16", 64
	case dtype == backend.Float32 && b.info.TF32:
		name, mulAdds = "peak_tf32", 32
	}
	blocks := blocksEach * card.Multiprocessors
	rounds := b.bestRate(1, 1<<24, func(t *task, rounds int) func() {
		sums := t.alloc(backend.Float32, blocks, kernels.Threads)
		return func() {
			t.Launch(kernel{"peak", name}.onDevice(), [2]int{blocks, 1}, kernels.Threads, span(sums), rounds, 0)
		}
	})
	return rounds * float64(2*mulAdds*chains*kernels.Threads*blocks)
}

// memoryPeak counts what a copy reads and what it writes.
func (b *Backend) memoryPeak() float64 {
	room, _ := b.Room() // with none, the first size is the last
	return 2 * b.bestRate(1<<20, int(min(room/4, 1<<30)), func(t *task, bytes int) func() {
		from, to := t.Fill(t.Alloc(bytes), 1), t.Alloc(bytes)
		return func() { t.Copy(to, from) }
	})
}
