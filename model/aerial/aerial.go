// Package aerial is a trained model that sorts the points of an airborne survey into other, ground,
// vegetation and building. Importing it adds its weights, under 3 MB, to a program.
//
// It takes projected coordinates with z up, and return numbers where the cloud has them. It was
// trained on LiDAR HD tiles of IGN, the French mapping agency, with IGN's labels. docs/aerial.md has
// its scores and its limits.
package aerial

import (
	"embed"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

//go:embed files
var files embed.FS

// New is [Load], compiled.
func New(d *tensor.Device, opts ...model.Option) (*model.Model, error) {
	a, err := Load(d)
	if err != nil {
		return nil, err
	}
	return model.Compile(a, opts...)
}

// Load puts the model on d, to be quantized, trained further or saved.
func Load(d *tensor.Device) (*artifact.Artifact, error) { return artifact.LoadFS(d, files, "files") }
