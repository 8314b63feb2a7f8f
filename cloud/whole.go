package cloud

import (
	"errors"
	"io"
	"math"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// readWhole reads all the points, and refuses before they take more memory than is allowed.
//
// A file whose size bounds its points is read into one batch. A stream is read in parts, which
// are then joined, so for a moment it needs room for its points twice.
func (r *Reader) readWhole() (*pointfile.Batch, error) {
	h := r.decoder.Header()
	pointBytes := int64(h.PointBytes())
	other := h.Held // bytes beside the points
	check := func(points, copies int64) error {
		need := other + min(points, math.MaxInt64/4/pointBytes)*pointBytes*copies
		if need > r.config.MaxMemory {
			return fault.NoMemory("the cloud", need, r.config.MaxMemory)
		}
		return nil
	}
	if h.Count > int64(h.Reserve) {
		if err := check(h.Count, 2); err != nil {
			return nil, err
		}
	} else if err := check(int64(h.Reserve), 1); err != nil {
		return nil, err
	}

	partSize := int(max(min(chunkBytes, r.config.MaxMemory/16)/pointBytes, 1))
	parts := []*pointfile.Batch{pointfile.NewBatch(h, h.Reserve)}
	points, copies := 0, int64(1)
	for {
		b := parts[len(parts)-1]
		if len(b.Points) == cap(b.Points) {
			// It has no room yet, since there may be nothing left.
			b = pointfile.NewBatch(h, 0)
		}
		first := len(b.Points)
		room := cap(b.Points) - first
		if room == 0 {
			room = partSize
		}
		err := r.decode(b, room)
		if errors.Is(err, io.EOF) {
			return join(h, parts, points), nil
		} else if err != nil {
			return nil, err
		}
		if b != parts[len(parts)-1] {
			parts = append(parts, b)
			copies = 2
		}
		points += len(b.Points) - first
		other += b.StringBytes(first)
		if err := check(int64(points), copies); err != nil {
			return nil, err
		}
	}
}

func join(h *pointfile.Header, parts []*pointfile.Batch, points int) *pointfile.Batch {
	if len(parts) == 1 {
		return parts[0]
	}
	joined := pointfile.NewBatch(h, points)
	for _, part := range parts {
		joined.Append(part)
	}
	return joined
}
