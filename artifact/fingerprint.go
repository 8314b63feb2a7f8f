package artifact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op/conv"
)

// Fingerprint digests what an int8 calibration depends on: the weights of the convolutions and linear
// layers, the voxels and the features. Saving and loading do not change it.
func (a *Artifact) Fingerprint() (string, error) {
	m := a.Metadata
	unit, errUnit := m.Length()
	features, errFeatures := channels.Parse(m.Features)
	if err := cmp.Or(a.Graph.Verify(), errUnit, errFeatures); err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, unit, m.VoxelSize, features)
	if m.VoxelShape != nil {
		fmt.Fprintln(hash, m.VoxelShape)
	}
	if channels.ReadsCoordinates(m.Features) {
		var origin [3]float64
		copy(origin[:], m.Origin)
		fmt.Fprintln(hash, origin, m.FromMinimum, m.Range)
	}
	flat, err := a.flat()
	if err != nil {
		return "", err
	}
	err = flat.WriteConstants(hash, func(n ir.Node, operand int) bool {
		_, isConv := n.Op.(conv.Conv)
		return isConv && operand == conv.Weight
	})
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

// stamped returns the metadata, in which a calibration that does not say what it is for is for the model as it is.
func (a *Artifact) stamped() (m Metadata, err error) {
	m = a.Metadata
	if m.Int8 != nil && m.Int8For == "" {
		m.Int8For, err = a.Fingerprint()
	}
	return m, err
}

// flat returns the operators that run, in the order that a calibration counts them.
func (a *Artifact) flat() (*ir.Graph, error) { return ir.Lower((*ir.Handle)(a.Graph).Graph()) }
