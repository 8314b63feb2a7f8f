// Package budget shares the host's memory among the frames that run at once.
package budget

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/sysmem"
)

// The largest frames by default. For a cloud that streams from a file, a larger one is no faster. One that is in
// memory saves the way through a temporary file.
const comfortableBytes, inMemoryBytes = 1_000_000_000, 8_000_000_000

// Budget is the host's memory that frames share.
type Budget struct {
	free *semaphore.Weighted
	// Limit is the most that one frame can have. Above Comfortable, it had better be cut into tiles.
	Limit, Comfortable int64
	// InMemory is Comfortable for a cloud that the caller holds whole.
	InMemory int64
}

// processMemory is shared by the models that have no limit of their own.
var processMemory = sync.OnceValue(func() *semaphore.Weighted {
	return semaphore.NewWeighted(sysmem.Room(sysmem.Limit(), 0))
})

// New takes 0 for what the process has beside the weights of g.
func New(limit int64, g *ir.Graph) Budget {
	if limit > 0 {
		limit = min(limit, sysmem.Limit())
		return Budget{semaphore.NewWeighted(limit), limit, limit, limit}
	}
	limit = sysmem.Room(sysmem.Limit(), g.ConstantBytes())
	comfortable := min(limit, comfortableBytes)
	return Budget{processMemory(), limit, comfortable, max(comfortable, min(limit/2, inMemoryBytes))}
}

// SharedWith returns b, but drawing on the same memory as another.
func (b Budget) SharedWith(other Budget) Budget {
	b.free = other.free
	return b
}

var errTaken = errors.New("other frames hold the memory")

// Lend waits until the estimate is free, and calls work with a meter that allows up to the limit. If the
// work needs more than its estimate and other frames hold that, it starts again once the whole limit is free.
func (b Budget) Lend(ctx context.Context, estimate, limit int64, work func(*op.Meter) error) error {
	err := b.hold(ctx, min(estimate, limit), limit, work)
	if errors.Is(err, errTaken) {
		return b.hold(ctx, limit, limit, work)
	}
	return err
}

func (b Budget) hold(ctx context.Context, held, limit int64, work func(*op.Meter) error) error {
	if err := b.free.Acquire(ctx, held); err != nil {
		return err
	}
	defer func() { b.free.Release(held) }()
	return work(&op.Meter{Limit: limit, Claim: func(total int64) error {
		if total > held && !b.free.TryAcquire(total-held) {
			return errTaken
		}
		held = max(held, total)
		return nil
	}})
}
