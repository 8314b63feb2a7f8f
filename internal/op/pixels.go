package op

import (
	"sync"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// MaxPixels bounds the pixels of a batch of images.
const MaxPixels = 1 << 24

// pixelCache holds a device's supports of images, and with them their kernel maps.
type pixelCache struct {
	mu     sync.Mutex
	bySize map[[3]int]*Support
}

// Pixels returns the cells (b, y, x, 0) of every pixel in a batch of images, sorted. On them an image is a
// sparse value like any other. With Any batches they are traced.
func (d *Device) Pixels(batches, height, width int) (*Support, error) {
	if height < 1 || width < 1 || height > MaxPixels/width || batches > min(MaxPixels/(height*width), MaxBatches) {
		return nil, fault.New(fault.ErrRange, "images of %s pixels: the sides must be known and positive, and a batch has at most %d pixels",
			FormatShape([]int{batches, height, width}), MaxPixels)
	}
	c := d.pixels
	c.mu.Lock()
	defer c.mu.Unlock()
	size := [3]int{batches, height, width}
	if s := c.bySize[size]; s != nil {
		return s, nil
	}
	s, err := d.listPixels(batches, height, width)
	if err != nil {
		return nil, err
	}
	// A network has a few sizes. Any more are left to the garbage collector, since they may be in use.
	const mostSizes = 64
	if c.bySize == nil || len(c.bySize) == mostSizes {
		c.bySize = map[[3]int]*Support{}
	}
	c.bySize[size] = s
	return s, nil
}

func (d *Device) listPixels(batches, height, width int) (*Support, error) {
	layout := Finest()
	layout.Ranged = true
	layout.Range = [3]int{height, width, 1}
	if batches == Any {
		return NewSupport(d, nil, layout), nil
	}
	layout.Batches = batches
	list := make([]backend.Cell, batches*height*width)
	for i := range list {
		list[i] = backend.Cell{int32(i / (height * width)), int32(i / width % height), int32(i % width)}
	}
	s, err := IndexHost(d, list, layout)
	if err != nil {
		return nil, err
	}
	// The caller did not supply these cells, so they allow less: 512 kernel positions and 1,024 channels each.
	s.allowance.seeds /= 8
	return s.InOrder(), nil
}
