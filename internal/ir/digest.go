package ir

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// WriteConstants writes the values of the constant operands that wanted picks, in order, for a digest.
// Weights are written as float32, so how they are stored does not matter.
func (g *Graph) WriteConstants(w io.Writer, wanted func(n Node, operand int) bool) (err error) {
	g.EachOperator(func(n Node) {
		for i, v := range n.In {
			if err == nil && v != nil && Constant(v) && wanted(n, i) {
				err = writeConstant(w, v)
			}
		}
	})
	return err
}

func writeConstant(w io.Writer, v *op.Value) (err error) {
	plain := v
	if v.Quantized() != nil || v.Type().DType.IsFloat() {
		if plain, err = op.AsDType(v, backend.Float32); err != nil {
			return err
		}
	}
	if plain != v {
		defer plain.Free()
	}
	values, err := op.Download[uint8](plain)
	if err == nil {
		_, err = w.Write(values)
	}
	return err
}

// ConstantBytes returns the memory that the weights take.
func (g *Graph) ConstantBytes() (bytes int64) {
	counted := map[*op.Value]bool{}
	g.EachOperator(func(n Node) {
		for _, v := range n.In {
			if v != nil && Constant(v) && !counted[v] {
				counted[v] = true
				bytes += int64(v.Data().Bytes())
			}
		}
	})
	return bytes
}

// WriteStructure writes each operator of a graph with no calls, and what it takes, for a digest.
func (g *Graph) WriteStructure(w io.Writer) error {
	for _, n := range g.Nodes {
		attributes, err := json.Marshal(n.Op)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%T %s %v %v\n", n.Op, attributes, ids(n.In), Describe(n.Out.Type())); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, ids(g.Outputs))
	return err
}

// ids gives -1 for a constant or an operand that is absent.
func ids(values []*op.Value) (list []int) {
	for _, v := range values {
		id, computed := ID(v)
		if !computed {
			id = -1
		}
		list = append(list, id)
	}
	return list
}

// Digest covers the operators, the weights, and the JSON of some settings.
func (g *Graph) Digest(settings ...any) (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(settings); err != nil {
		return "", err
	}
	if err := g.WriteStructure(hash); err != nil {
		return "", err
	}
	err := g.WriteConstants(hash, func(Node, int) bool { return true })
	return hex.EncodeToString(hash.Sum(nil)), err
}
