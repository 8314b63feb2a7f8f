package cuda

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/cpu"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/fault"
)

// checker keeps a card from being trusted with a family of kernels before they have agreed with the CPU on a
// little work. Each is checked when it is first needed, so the driver compiles nothing for the check alone.
type checker struct {
	mu       sync.Mutex
	verdicts map[string]error // by family
	trusted  map[kernel]bool
	// unchecked is the same card. It is nil for the interpreter, which is stricter than any check.
	unchecked *Backend
}

// trust returns an error unless the card runs the family of a kernel rightly.
func (c *checker) trust(k kernel) error {
	if c.unchecked == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trusted[k] {
		return nil
	}
	err := c.verdictOn(familyOf(k))
	c.trusted[k] = err == nil
	return err
}

func (c *checker) verdictOn(family string, work func(*trial)) error {
	err, known := c.verdicts[family]
	if known {
		return err
	}
	if err = agree(c.unchecked, work); err != nil {
		err = fmt.Errorf("checking the kernels for %s against the CPU: %w", family, err)
	}
	if !errors.Is(err, fault.ErrNoMemory) { // which may pass
		c.verdicts[family] = err
	}
	return err
}

// families has those of the files that are not for indexing, which every use of a card needs.
var families = map[string]func(*trial){
	"direct": direct, "norm": norms, "reduce": reductions, "gradient": gradients, "classify": classes,
	"place": placing, "sweep": sweeping, "rank": ranking,
	"batchnorm": batchNorms, "loss": losses, "optimizer": updates, "outer": roundedGradients, "scatter": scatters,
}

func familyOf(k kernel) (name string, work func(*trial)) {
	if precision, ok := strings.CutPrefix(k.file, "conv_"); ok {
		return precision + " " + k.name, convolution(precision, k.name)
	}
	if work, ok := families[k.file]; ok {
		return k.file, work
	}
	return "indexing", indexing
}

func agree(card *Backend, work func(*trial)) error {
	host := cpu.New(backend.Config{Threads: 1})
	defer host.Trim()
	want, err := try(host, work)
	if err != nil {
		return err
	}
	got, err := try(card, work)
	switch {
	case errors.Is(err, fault.ErrNoMemory), errors.Is(err, fault.ErrFaulty):
		return err
	case err != nil:
		return device.Faulty("%v", err)
	case len(got) != len(want):
		return device.Faulty("it has given %d values in place of %d", len(got), len(want))
	}
	for i, v := range want {
		if !(math.Abs(got[i]-v) <= 1e-4*max(math.Abs(v), 1)) {
			return device.Faulty("it has given %g in place of %g", got[i], v)
		}
	}
	return nil
}
