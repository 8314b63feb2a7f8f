package segment

import (
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// FineTuning returns options that adapt a trained model to other clouds. They are gentler than [Defaults], so
// that it keeps what it knows. To teach it new classes, change those of the Metadata.
func FineTuning(from *artifact.Artifact) Options {
	o := Defaults()
	o.From, o.Metadata = from, from.Metadata.Clone()
	o.LearningRate, o.WeightDecay, o.Settle = 0.001, 0, 1
	o.Augmentation = Augmentation{Turn: true, Scale: 0.1, Tilt: 0.1, Thin: 0.3, Noise: 0.05}
	return o
}

// withClasses returns a model's network with a score for each of other classes.
func withClasses(from *artifact.Artifact, classes []artifact.Class) (*graph.Graph, error) {
	if err := from.Graph.Verify(); err != nil {
		return nil, err
	}
	old, source := from.Metadata.Classes, (*ir.Handle)(from.Graph).Graph()
	sameName := func(a, b artifact.Class) bool { return a.Name == b.Name }
	if slices.EqualFunc(old, classes, sameName) || len(old) == 0 && from.Graph.Outputs()[0].Channels == len(classes) {
		return from.Graph, nil
	}
	head, err := findHead(source)
	if err != nil {
		return nil, err
	}
	parents := make([][]int32, len(classes))
	for i, class := range classes {
		parents[i] = parentsOf(class, old)
	}
	replaced := map[*op.Value]*op.Value{}
	for _, operand := range []int{conv.Weight, conv.Bias} {
		if v := head.In[operand]; v != nil {
			if replaced[v], err = inherit(v, parents); err != nil {
				return nil, err
			}
		}
	}
	g, err := ir.WithConstants(source, replaced)
	if err != nil {
		return nil, err
	}
	return (*graph.Graph)(ir.Wrap(g)), nil
}

// findHead returns the layer that makes the first output.
func findHead(g *ir.Graph) (ir.Node, error) {
	flat, err := ir.Lower(g)
	if err != nil {
		return ir.Node{}, err
	}
	if id, computed := ir.ID(flat.Outputs[0]); computed {
		n := flat.Nodes[id]
		if _, isConv := n.Op.(conv.Conv); isConv && ir.Constant(n.In[conv.Weight]) && (n.In[conv.Bias] == nil || ir.Constant(n.In[conv.Bias])) {
			return n, nil
		}
	}
	return ir.Node{}, fault.New(fault.ErrArgument, "the model does not end in a linear layer or a convolution, so its classes cannot be changed")
}

// parentsOf returns the old classes that a new one starts from: that of its name, or else those that had its codes.
func parentsOf(class artifact.Class, old []artifact.Class) (parents []int32) {
	if i := slices.IndexFunc(old, func(c artifact.Class) bool { return strings.EqualFold(c.Name, class.Name) }); i >= 0 {
		return []int32{int32(i)}
	}
	reader := newLabelReader(old)
	for _, code := range append([]int{class.WriteAs}, class.ReadFrom...) {
		if parent := reader.labelOf(float64(code)); parent >= 0 && !slices.Contains(parents, parent) {
			parents = append(parents, parent)
		}
	}
	return parents
}

// inherit gives each new column of a weight or a bias the mean of its parents'. With none it is 0.
func inherit(v *op.Value, parents [][]int32) (*op.Value, error) {
	wide, err := op.AsDType(v, backend.Float32)
	if err != nil {
		return nil, err
	}
	values, err := op.Download[float32](wide)
	if err != nil {
		return nil, err
	}
	t := wide.Type()
	last := len(t.Shape) - 1
	var inherited []float32
	for row := range slices.Chunk(values, t.Shape[last]) {
		for _, from := range parents {
			var mean float32
			for _, parent := range from {
				mean += row[parent] / float32(len(from))
			}
			inherited = append(inherited, mean)
		}
	}
	t.Shape = append(slices.Clone(t.Shape[:last]), len(parents))
	return op.Upload(t, inherited)
}
