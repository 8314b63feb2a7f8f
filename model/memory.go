package model

import (
	"runtime"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// EstimateMemory returns the bytes of the host's memory that a frame of that many points is likely to take,
// beside the cloud and the weights. It takes each point for a voxel on a surface, so a dense cloud needs less.
// [WithMaxMemory] goes by the frame's true sizes.
func (m *Model) EstimateMemory(points int) int64 { return m.fixedBytes + int64(points)*m.likelyBytes }

// sampleVoxels is the size of frame from which estimates are scaled.
const sampleVoxels = 1 << 20

// estimate sets the bytes that a frame is likely to take: for each point, and for its images.
func (m *Model) estimate(plan *graph.Plan) {
	const cellBytes, usualCells = 100, 2 // a cell with its maps; and the cells of a U-Net for each voxel
	m.likelyBytes = m.pointBytes()
	if m.onHost() {
		m.fixedBytes = plan.EstimateMemory(0)
		m.likelyBytes += (plan.EstimateMemory(sampleVoxels) - m.fixedBytes) / sampleVoxels
		m.likelyBytes += int64(cellBytes * min(max(m.cellsPerVoxel, usualCells), sampleVoxels))
	}
}

// fitToCard keeps the frames that are chosen within what a card has free.
func (m *Model) fitToCard() error {
	const mapBytes = 1200       // for each point: its cells at all levels, with their tables, maps and sorts
	const leastPoints = 1 << 16 // a frame that proves too large is halved anyway
	card := m.device.Queue()
	if card == nil {
		return nil
	}
	room, err := card.Room()
	points := room / 10 * 9 / (m.plan.EstimateMemory(sampleVoxels)/sampleVoxels + mapBytes)
	fitting := max(points, leastPoints) * m.likelyBytes
	m.budget.Comfortable, m.budget.InMemory = min(m.budget.Comfortable, fitting), min(m.budget.InMemory, fitting)
	return err
}

// pointBytes is what a frame takes for each point, before there is any map or layer.
func (m *Model) pointBytes() int64 {
	const sortBytes = 72 // its cell, its key twice, its row, and its voxel's cell and key
	bytes := m.tableBytes() + 4*int64(m.rowWidth())
	if m.onHost() {
		bytes += 4*int64(m.width()+len(m.channels)) + sortBytes
	}
	return bytes
}

// tableBytes is what a row of a table takes.
func (m *Model) tableBytes() int64 { return int64(hostmem.SizeOf[channels.Cell]() + 4*m.width()) }

func (m *Model) onHost() bool { return m.device.OnHost() }

// trim gives up what a large frame left for reuse. Tiles differ in size, so the blocks that suit
// one would pile up beside those for the next.
func (m *Model) trim(frameBytes int64) {
	const worthwhile = 16 << 20
	if frameBytes < min(worthwhile, m.budget.Limit/4) {
		return
	}
	if b, ok := m.device.Backend().Core().(backend.Hosted); ok {
		b.Trim()
	}
	m.staging.Drain()
	runtime.GC()
}
