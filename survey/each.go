package survey

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/spool"
	"github.com/golattice/go-lattice/store"
)

// requests is how many small reads wait for a store at once.
const requests = 32

// each calls do for the numbers up to n, with up to that many at once, until one fails.
func each(ctx context.Context, n, atOnce int, do func(i int) error) error {
	group, going := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, atOnce) {
		group.Go(func() error {
			for i := int(next.Add(1) - 1); i < n && going.Err() == nil; i = int(next.Add(1) - 1) {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// isFilesFault is false for an error that says nothing of the file, and so must not go into an index or a record.
func isFilesFault(err error) bool {
	others := []error{store.ErrUnavailable, spool.ErrDisk, fault.ErrFaulty, context.Canceled, context.DeadlineExceeded}
	for _, other := range others {
		if errors.Is(err, other) {
			return false
		}
	}
	return true
}
