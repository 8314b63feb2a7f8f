package ir

import (
	"slices"

	"github.com/golattice/go-lattice/internal/op"
)

// LikelyRows returns the rows that each node of a graph with no calls is likely to have, if its input is a
// LiDAR scan of that many cells or points. See op.Estimator.
func (g *Graph) LikelyRows(input int) []float64 {
	rows := make([]float64, len(g.Nodes))
	onCells := map[*op.Support]float64{}
	for id, n := range g.Nodes {
		s := n.Out.Support()
		if known, ok := onCells[s]; ok {
			rows[id] = known
			continue
		}
		switch estimator, ok := n.Op.(op.Estimator); {
		case n.isInput() && len(n.Out.Dims()) > 2: // one image
			rows[id] = 1
		case n.isInput():
			rows[id] = float64(max(input, 0))
		case ok:
			rows[id] = estimator.LikelyRows(n.In, rowsOf(n.In, rows))
		default:
			rows[id] = rowsOf(n.In, rows)[0]
		}
		if s != nil {
			onCells[s] = rows[id]
		}
	}
	return rows
}

func rowsOf(operands []*op.Value, ofNodes []float64) []float64 {
	rows := make([]float64, len(operands))
	for i, v := range operands {
		if id, computed := ID(v); computed {
			rows[i] = ofNodes[id]
		} else if v.Support() != nil {
			rows[i] = float64(v.Dims()[0])
		} else {
			rows[i] = 1
		}
	}
	return rows
}

// LikelyCells returns the cells of all the levels together, for the same input.
func (g *Graph) LikelyCells(input int) (total float64) {
	counted := map[*op.Support]bool{nil: true}
	for id, rows := range g.LikelyRows(input) {
		if s := g.Nodes[id].Out.Support(); !counted[s] {
			counted[s] = true
			total += rows
		}
	}
	return total
}

// LikelyBytes returns the size of a traced type with that many rows.
func LikelyBytes(t op.Type, rows float64) int {
	bytes := op.Known(t.Shape) * float64(t.DType.Size())
	if slices.Contains(t.Shape, op.Any) {
		bytes *= rows
	}
	for _, result := range t.Results {
		bytes += float64(LikelyBytes(result, rows))
	}
	const beyondAnyMemory = 1 << 46
	return int(min(bytes, beyondAnyMemory))
}
