package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// KeyError reports a checkpoint whose keys are not the module's. Find it with [errors.As].
type KeyError struct {
	// Missing lists the keys that the module needs, as the library would name them.
	Missing []string
	// LeftOver lists the checkpoint's keys that nothing took, without their prefix.
	LeftOver []string
}

func (e *KeyError) Error() string {
	var lists []string
	for i, keys := range [][]string{e.Missing, e.LeftOver} {
		if len(keys) > 0 {
			lists = append(lists, fmt.Sprintf("%d %s (%s)", len(keys), []string{"missing", "left over"}[i], strings.Join(keys, ", ")))
		}
	}
	return "the keys do not match the model's; check the library, the prefix and the layers' names: " + strings.Join(lists, "; ")
}

// wrappers are the keys that training scripts and PyTorch put around a state dict.
var wrappers = []string{"state_dict", "model_state_dict", "model_state", "model", "net", "network", "weights", "module", "_orig_mod"}

// match returns the stored tensor for each slot.
func (c config) match(slots []slot, tensors []tensorfile.Tensor) ([]tensorfile.Tensor, error) {
	var prefixes []string
	if c.prefix != nil {
		prefixes = []string{strings.TrimPrefix(strings.TrimSuffix(*c.prefix, ".")+".", ".")}
	} else {
		prefixes = wrappersOf(tensors)
	}
	var best []tensorfile.Tensor
	var least *KeyError
	var complete []string
	for _, prefix := range prefixes {
		stored, e, err := c.matchUnder(prefix, slots, tensors)
		if err != nil {
			return nil, err
		}
		if len(e.Missing) == 0 {
			complete = append(complete, prefix)
		}
		if least == nil || len(e.Missing) <= len(least.Missing) {
			best, least = stored, e
		}
	}
	switch {
	case len(complete) > 1 && len(slots) > 0:
		return nil, fault.New(fault.ErrArgument, "the weights are there under each of the prefixes %q: choose one", complete)
	case len(least.Missing)+len(least.LeftOver) > 0:
		return nil, least
	}
	return best, nil
}

// wrappersOf returns every run of wrappers that starts a name, with a dot after each.
func wrappersOf(tensors []tensorfile.Tensor) []string {
	const deepest = 4
	found := map[string]bool{"": true}
	for _, t := range tensors {
		prefix, parts := "", strings.SplitN(t.Name, ".", deepest+1)
		for i := 0; i < len(parts)-1 && slices.Contains(wrappers, parts[i]); i++ {
			prefix += parts[i] + "."
			found[prefix] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (c config) matchUnder(prefix string, slots []slot, tensors []tensorfile.Tensor) ([]tensorfile.Tensor, *KeyError, error) {
	wanted := map[string]bool{}
	for _, s := range slots {
		for _, key := range c.library.keys(s) {
			wanted[key] = true
		}
	}
	byKey := map[string]tensorfile.Tensor{}
	for _, t := range tensors {
		original, ok := strings.CutPrefix(t.Name, prefix)
		if !ok {
			continue
		}
		key := c.rename(original)
		if key == "" || !wanted[key] && isTrainingState(original, t) {
			continue
		}
		if other, taken := byKey[key]; taken {
			return nil, nil, fault.New(fault.ErrArgument, "%s and %s are both renamed to %s", other.Name, t.Name, key)
		}
		byKey[key] = t
	}
	stored, e, unused := make([]tensorfile.Tensor, len(slots)), &KeyError{}, maps.Clone(byKey)
	for i, s := range slots {
		keys := c.library.keys(s)
		if at := slices.IndexFunc(keys, func(key string) bool { _, ok := byKey[key]; return ok }); at >= 0 {
			stored[i] = byKey[keys[at]]
			delete(unused, keys[at])
		} else {
			e.Missing = append(e.Missing, keys[0])
		}
	}
	e.LeftOver = slices.Sorted(maps.Keys(unused))
	return stored, e, nil
}
