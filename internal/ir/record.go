package ir

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
)

// Input is an input of a graph that is to be recorded.
type Input struct {
	Name string
	Type op.Type
}

// Recorder builds a graph. Each trace has its own, which its symbols point to.
//
// It keeps one flat list, and notes the call that each node was made in. That call is
// found from the node's operands, so goroutines can share a trace.
type Recorder struct {
	mu     sync.Mutex
	nodes  []Node
	within []*call // for each node
	calls  []*call // in the order that they began; the first is the root
	label  string

	operators int

	names   tree.Names
	weights map[*op.Value]string
	err     error // once set, nothing more is recorded
}

const rootName = "forward"

// Limits on a graph. ResUNet42 has about 150 operators, in calls that are 6 deep.
const (
	MaxOperators = 1 << 14
	MaxDepth     = 256
)

var errEnded = fault.New(fault.ErrTrace, "the tensor is left over from a trace that has ended")

// Record returns the graph of what body does to its inputs. module, which may be nil,
// is what body calls, and gives calls and weights their names.
func Record(module any, inputs []Input, body func(*Recorder, []*op.Value) ([]*op.Value, error)) (*Graph, error) {
	r := &Recorder{names: tree.Names{}, weights: map[*op.Value]string{}}
	root := r.begin(nil, module, "", true)
	var symbols []*op.Value
	for _, in := range inputs {
		symbols = append(symbols, r.add(root, Node{Name: in.Name}, in.Type))
	}
	outputs, err := body(r, symbols)

	r.mu.Lock()
	defer r.mu.Unlock()
	// Dropping everything lets go of the constants that later passes replace.
	defer func() { r.nodes, r.within, r.calls, r.weights, r.err = nil, nil, nil, nil, errEnded }()
	err = cmp.Or(r.err, err, r.owns(outputs))
	for _, v := range outputs {
		err = cmp.Or(err, op.Require(v, "traced function's result"))
	}
	if err != nil {
		return nil, err
	}
	g := r.outline(outputs)
	g.OutputNames, g.WeightNames = defaultOutputNames(len(outputs)), r.weights
	return g, nil
}

func defaultOutputNames(n int) []string {
	names := slices.Repeat([]string{"output"}, n)
	for i := 0; n > 1 && i < n; i++ {
		names[i] += "_" + strconv.Itoa(i)
	}
	return names
}

// CheckOutputNames checks that each output has a name of its own.
func CheckOutputNames(names []string) error {
	taken := map[string]bool{"": true}
	for _, name := range names {
		if taken[name] {
			return fault.New(fault.ErrArgument, "the output name %q is empty or taken", name)
		}
		taken[name] = true
	}
	return nil
}

// Label names the nodes that follow, in place of the call that they are made in.
func (r *Recorder) Label(name string) { r.label = name }

// NameWeight names a constant.
func (r *Recorder) NameWeight(v *op.Value, name string) { r.weights[v] = cmp.Or(r.weights[v], name) }

func (r *Recorder) owns(values []*op.Value) error {
	for _, v := range values {
		if other, _ := v.Symbol(); other != nil && other != r {
			return fault.New(fault.ErrTrace, "a tensor belongs to another trace")
		}
	}
	return nil
}

func (r *Recorder) add(c *call, n Node, t op.Type) *op.Value {
	n.Out = op.NewSymbol(t, r, len(r.nodes))
	c.steps = append(c.steps, step{node: len(r.nodes)})
	r.nodes, r.within = append(r.nodes, n), append(r.within, c)
	return n.Out
}

// Record implements op.Recorder.
func (r *Recorder) Record(o op.Op, in []*op.Value, t op.Type) (*op.Value, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, err := r.current(in)
	if err != nil {
		return nil, err
	}
	r.operators++
	if err := CheckOperators(r.operators); err != nil {
		return nil, err
	}
	c.unannounced = false
	return r.add(c, Node{Name: cmp.Or(r.label, c.path), Op: o, In: slices.Clone(in)}, t), nil
}

// CheckOperators refuses a graph with more than MaxOperators.
func CheckOperators(count int) error {
	if count > MaxOperators {
		return fault.New(fault.ErrRange, "the graph has more than %d operators", MaxOperators)
	}
	return nil
}

// Fail implements op.Recorder.
func (r *Recorder) Fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err)
}
