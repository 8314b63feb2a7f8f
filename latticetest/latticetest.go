// Package latticetest runs one module on several back ends, and compares the results.
// It serves this project's tests, and users' own.
package latticetest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
)

// Module is anything that turns a sparse tensor into a sparse or a dense one, such as an
// nn.Module or an nn.Head.
type Module[Y feature.Tensor] interface {
	Forward(x *lattice.Tensor) (Y, error)
}

// Func makes a [Module] of a function. What it has captured cannot be moved, so it must
// make its other operands on its argument's device.
type Func[Y feature.Tensor] func(x *lattice.Tensor) (Y, error)

// Forward calls f.
func (f Func[Y]) Forward(x *lattice.Tensor) (Y, error) { return f(x) }

// Option is a setting for [Prepare].
type Option func(*Subject)

// WithPrecision converts the module and its inputs to dtype on every back end.
func WithPrecision(dtype tensor.DType) Option {
	return func(s *Subject) { s.dtype = dtype }
}

// WithDevices replaces the back ends of [tensor.Backends] with the caller's own devices,
// under any names. They stay the caller's to close.
func WithDevices(devices map[string]*tensor.Device) Option {
	return func(s *Subject) { s.given = maps.Clone(devices) }
}

// Subject is a module that is ready to be called on any back end. Each back end is
// opened, and gets its copy of the weights, once. It is safe for concurrent use.
type Subject struct {
	dtype    tensor.DType
	given    map[string]*tensor.Device
	backends func() []tensor.Backend
	move     func(*tensor.Device) (forward, error)

	mu    sync.Mutex
	ready map[string]instance
}

type forward func(*lattice.Tensor) (*op.Value, error)

type instance struct {
	device  *tensor.Device
	forward forward
}

// Prepare readies a module whose weights are on any device. Close the result when done.
func Prepare[Y feature.Tensor](m Module[Y], opts ...Option) *Subject {
	s := &Subject{ready: map[string]instance{}, backends: sync.OnceValue(tensor.Backends)}
	for _, opt := range opts {
		opt(s)
	}
	s.move = func(d *tensor.Device) (forward, error) {
		if m == nil {
			return nil, fault.New(fault.ErrArgument, "the module is nil")
		}
		moved, err := precision.Convert(m, s.dtype, precision.OnDevice(d))
		return func(x *lattice.Tensor) (result *op.Value, err error) {
			err = tree.Call(moved, func() error {
				y, err := moved.Forward(x)
				result = (*op.Value)(y)
				return err
			})
			return result, err
		}, err
	}
	return s
}

// On calls the module on the named back end. x may be on any device.
func (s *Subject) On(name string, x *lattice.Tensor) (Results, error) {
	return s.run([]string{name}, x)
}

// All calls the module on every back end that is available.
func (s *Subject) All(x *lattice.Tensor) (Results, error) { return s.Matching(".*", x) }

// Matching calls the module on the available back ends whose whole name matches a
// regular expression, such as "ref|cpu". If there is none, that is an error. So is a
// back end that is spelt out and not available, as "cuda" in "ref|cuda" is without a
// card. To take it only where there is one, write "ref|cpu|(cuda)?".
func (s *Subject) Matching(pattern string, x *lattice.Tensor) (Results, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fault.New(fault.ErrArgument, "%v", err)
	}
	whole, available := regexp.MustCompile("^(?:"+pattern+")$"), s.available()
	names := slices.DeleteFunc(slices.Clone(available), func(name string) bool { return !whole.MatchString(name) })
	if len(names) == 0 {
		return nil, fault.New(fault.ErrUnavailable, "%q matches none of those available, which are %s", pattern, strings.Join(available, ", "))
	}
	for _, name := range spelledOut(pattern) {
		if name != "" && !slices.Contains(available, name) {
			return nil, s.unavailable(name)
		}
	}
	return s.run(names, x)
}

func (s *Subject) unavailable(name string) error {
	reason := "those available are " + strings.Join(s.available(), ", ")
	if s.given == nil {
		for _, b := range s.backends() {
			if b.Name == name {
				reason = b.Detail
			}
		}
	}
	return fault.New(fault.ErrUnavailable, "%s: %s", name, reason)
}

func (s *Subject) available() (names []string) {
	if s.given != nil {
		return slices.Sorted(maps.Keys(s.given))
	}
	for _, b := range s.backends() {
		if b.Available {
			names = append(names, b.Name)
		}
	}
	return names
}

func (s *Subject) run(names []string, x *lattice.Tensor) (Results, error) {
	results := Results{}
	for _, name := range names {
		output, err := s.call(name, x)
		if err != nil {
			return nil, fmt.Errorf("on %s: %w", name, err)
		}
		results[name] = output
	}
	return results, nil
}

func (s *Subject) call(name string, x *lattice.Tensor) (Output, error) {
	in, err := s.instance(name)
	if err != nil {
		return Output{}, err
	}
	if x, err = precision.Convert(x, s.dtype, precision.OnDevice(in.device)); err != nil {
		return Output{}, err
	}
	y, err := in.forward(x)
	if err != nil {
		return Output{}, err
	}
	return download(y)
}

func (s *Subject) instance(name string) (in instance, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in = s.ready[name]; in.device == nil {
		if s.given == nil {
			in.device, err = tensor.Open(name)
		} else if in.device = s.given[name]; in.device == nil {
			err = fault.New(fault.ErrUnavailable, "no device was given that name")
		}
	}
	if err == nil && in.forward == nil {
		var f forward
		if f, err = s.move(in.device); err == nil {
			in.forward = f
		}
		s.ready[name] = in
	}
	return in, err
}

// Close closes the back ends that the subject has opened.
func (s *Subject) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.ready {
		if s.given == nil {
			err = errors.Join(err, in.device.Close())
		}
	}
	clear(s.ready)
	return err
}
