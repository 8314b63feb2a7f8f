package cuda

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	rankPositions = kernel{"tiles", "rank_positions"}
	listMasks     = kernel{"tiles", "list_masks"}
	writeTiles    = kernel{"tiles", "write_tiles"}
)

// tiles is a map's arrangement for convolutions (see tiles.cu).
type tiles struct {
	order, positions, lists backend.Matrix
	// pairs has an int64 for each map that was arranged with this one, whose own is at index.
	pairs *device.Later
	index int
}

// tiling equals Tiling in tiles.cu.
type tiling struct {
	entries, order, positions, lists uint64
	outputs, volume, first           int64
}

// untiled is the maps that wait for their tiles. A frame makes all its maps before its first layer,
// so they are arranged together.
type untiled struct {
	mu   sync.Mutex
	maps []*tiledMap
}

func (u *untiled) add(m *tiledMap) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.maps = append(u.maps, m)
}

func (u *untiled) remove(m *tiledMap) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.maps = slices.DeleteFunc(u.maps, func(other *tiledMap) bool { return other == m })
}

// tileAll arranges every map that waits.
func (b *Backend) tileAll() error {
	const mostAtOnce = 16
	u := &b.untiled
	u.mu.Lock()
	defer u.mu.Unlock()
	for len(u.maps) > 0 {
		n, rows := 1, u.maps[0].entries.Rows
		for ; n < min(len(u.maps), mostAtOnce) && rows+u.maps[n].entries.Rows <= math.MaxInt32; n++ {
			rows += u.maps[n].entries.Rows
		}
		if err := b.tile(u.maps[:n], rows); err != nil {
			return err
		}
		u.maps = slices.Delete(u.maps, 0, n)
	}
	return nil
}

func (b *Backend) tile(maps []*tiledMap, rows int) (err error) {
	t := b.begin()
	defer t.End(&err)
	made, tilings := make([]tiles, len(maps)), make([]tiling, len(maps))
	var first, mostRows, maskBits int
	for i, m := range maps {
		outputs, volume := m.entries.Rows, m.entries.Cols
		count := parallel.Chunks(outputs, kernels.TileRows)
		own := tiles{
			order:     t.alloc(backend.Int32, outputs, 1),
			positions: t.alloc(backend.Int32, count, volume+1),
			lists:     t.alloc(backend.Int32, count, volume*kernels.TileRows),
			index:     i,
		}
		t.keep(own.order, own.positions, own.lists)
		made[i], tilings[i] = own, tiling{
			t.Address(span(m.entries)), t.Address(span(own.order)), t.Address(span(own.positions)), t.Address(span(own.lists)),
			int64(outputs), int64(volume), int64(first),
		}
		first, mostRows, maskBits = first+outputs, max(mostRows, outputs), max(maskBits, min(volume, kernels.MaskBits))
	}
	onCard, masks := upload(t, tilings), t.newList(rows)
	places, pairs := t.alloc(backend.Int32, len(maps), kernels.MaskBits), t.alloc(backend.Int64, len(maps), 1)
	t.launch(rankPositions, [2]int{1, len(maps)}, kernels.Threads, onCard, places, pairs)
	t.launch(listMasks, [2]int{device.BlocksFor(mostRows), len(maps)}, kernels.Threads, onCard, places, masks.keys, masks.rows)
	t.sort(masks, bits.Len(uint(len(maps)-1))+maskBits)
	t.launch(writeTiles, [2]int{parallel.Chunks(mostRows, kernels.TileRows), len(maps)}, kernels.TileRows, onCard, masks.rows, pairs)
	counts := t.ReadLater(span(pairs))
	for i := 0; !t.Failed() && i < len(maps); i++ {
		maps[i].tiles = made[i]
		maps[i].pairs = counts
	}
	return nil
}
