package cuda

import (
	"github.com/golattice/go-lattice/hashmap/gpu"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
)

var (
	mapBySearch = kernel{"map", "map_by_search"}
	loadMap     = kernel{"map", "load_map"}
	invertMap   = kernel{"map", "invert_map"}
)

// tiledMap is an out-in table, and its tiles. Those may be read only after tileAll.
type tiledMap struct {
	b       *Backend
	inputs  int
	entries backend.Matrix // (outputs, volume)
	tiles
}

// newMap takes over a filled table. It must be a task's last step.
func (t *task) newMap(entries backend.Matrix, inputs int) *tiledMap {
	m := &tiledMap{b: t.b, inputs: inputs, entries: entries}
	if t.keep(entries); !t.Failed() && entries.Rows > 0 {
		t.b.untiled.add(m)
	}
	return m
}

func (m *tiledMap) Free() {
	m.b.untiled.remove(m)
	freeAll(m.entries, m.order, m.positions, m.lists)
}

func (m *tiledMap) Volume() int { return m.entries.Cols }

func (m *tiledMap) Pairs() (int64, error) {
	if err := m.b.tileAll(); err != nil || m.pairs == nil {
		return 0, err
	}
	counts, err := m.pairs.Bytes()
	if err != nil {
		return 0, err
	}
	return hostmem.As[int64](counts)[m.index], nil
}

func (m *tiledMap) Table(dst backend.Matrix) error {
	return m.b.Pointwise(dst, m.entries, backend.Epilogue{})
}

// Map implements backend.Indexer.
func (b *Backend) Map(in, out backend.Cells, g backend.Geometry) (_ backend.Map, err error) {
	t := b.begin()
	defer t.End(&err)
	entries := t.alloc(backend.Int32, out.Coords().Rows, g.Volume())
	if b.route == backend.RouteMerge {
		t.searchSorted(entries, in.(*cells), out.Coords(), g)
	} else {
		t.searchTable(entries, in.(*cells), out.Coords(), g)
	}
	return t.newMap(entries, in.Coords().Rows), nil
}

func (t *task) searchTable(entries backend.Matrix, in *cells, outputs backend.Matrix, g backend.Geometry) {
	t.Do(func() error { return t.b.ensureTable(in) })
	if !t.Failed() {
		in.table.Map(t.Task, span(entries), span(outputs), g.Size, g.Stride, g.Padding, g.Dilation)
	}
}

// ensureTable gives c its table. That is a task of its own, since the table outlives a map that fails.
func (b *Backend) ensureTable(c *cells) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.table != nil {
		return nil
	}
	t := b.begin()
	defer t.End(&err)
	table, _ := gpu.NewCellTable(t.Task, span(c.coords))
	if !t.Failed() {
		c.table = table
	}
	return nil
}

// searchSorted is the merge route. A merge is a serial walk, so here it is a binary search.
func (t *task) searchSorted(entries backend.Matrix, in *cells, outputs backend.Matrix, g backend.Geometry) {
	sorted := t.inOrder(in)
	geometry := []any{g.Size, g.Stride, g.Padding, g.Dilation}
	t.each(mapBySearch, entries.Column().Rows, entries, outputs, geometry, sorted.keys, sorted.rows, sorted.n)
}

// sorted returns c in order. The list has no rows if that is c's own order.
func (b *Backend) sorted(c *cells) (_ list, err error) {
	if c.inOrder {
		return list{n: c.coords.Rows, keys: c.coords}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sorted.keys.Present() {
		return c.sorted, nil
	}
	t := b.begin()
	defer t.End(&err)
	l := t.listCells(c.coords)
	t.sort(l, c.around.keyBits())
	if !t.Failed() {
		t.keep(l.keys, l.rows)
		c.sorted = list{n: l.n, keys: l.keys, rows: l.rows}
	}
	return c.sorted, nil
}

// LoadMap implements backend.Indexer.
func (b *Backend) LoadMap(given backend.Matrix, inputs int) (_ backend.Map, err error) {
	t := b.begin()
	defer t.End(&err)
	entries, tooLarge := t.alloc(backend.Int32, given.Rows, given.Cols), t.zeros(backend.Int64, 1, 1)
	t.each(loadMap, given.Column().Rows, entries, given, inputs, tooLarge)
	if complement := read[int64](t, tooLarge); complement != 0 {
		at := int(^complement)
		return nil, fault.MapEntry(at/given.Cols, at%given.Cols, read[int32](t, given.Column().Row(at)), inputs)
	}
	return t.newMap(entries, inputs), nil
}

// Invert implements backend.Indexer.
func (b *Backend) Invert(forward backend.Map) (_ backend.Map, err error) {
	t := b.begin()
	defer t.End(&err)
	m := forward.(*tiledMap)
	entries := t.absent(m.inputs, m.entries.Cols)
	t.each(invertMap, m.entries.Column().Rows, entries, m.entries, m.entries.Cols)
	return t.newMap(entries, m.entries.Rows), nil
}
