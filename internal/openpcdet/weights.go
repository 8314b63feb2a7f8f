package openpcdet

import (
	"strings"

	"github.com/golattice/go-lattice/artifact/checkpoint"
)

// Load replaces the network's weights with those of a checkpoint, from any version of spconv.
func (n *Network) Load(path string) error {
	library, err := libraryOf(path)
	if err != nil {
		return err
	}
	withoutLabels := checkpoint.WithRename(func(key string) string {
		if strings.HasSuffix(key, ".head_label_indices") { // the config has them too
			return ""
		}
		return key
	})
	return checkpoint.Load(n, path, library, checkpoint.WithReversedAxes(), withoutLabels)
}

// libraryOf tells the version of spconv from the first convolution of the second stage. Its kernel is a
// cube or a square, which comes after the output's channels in version 2, and first in the others. It widens
// its input, which tells those two apart.
func libraryOf(path string) (checkpoint.Library, error) {
	contents, err := checkpoint.List(path)
	if err != nil {
		return "", err
	}
	for _, t := range contents.Tensors {
		shape, last := t.Shape, len(t.Shape)-1
		if !strings.HasSuffix(t.Name, "backbone_3d.conv2.0.0.weight") || last < 3 || shape[0] != shape[1] {
			continue
		}
		if shape[last-1] > shape[last] {
			return checkpoint.SpconvNative, nil
		}
		return checkpoint.Spconv1, nil
	}
	return checkpoint.Spconv, nil
}
