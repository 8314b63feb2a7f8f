// Package aerial is a trained model that sorts the points of an airborne survey into other, ground,
// vegetation and building. Importing it adds its weights, under 3 MB, to a program.
//
// It takes projected coordinates with z up, and return numbers where the cloud has them. A cloud that is plainly
// no airborne survey is a [model.ErrNotAirborne]. docs/aerial.md has its data, its scores and its limits.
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
func Load(d *tensor.Device) (*artifact.Artifact, error) {
	a, err := artifact.LoadFS(d, files, "files")
	if err == nil {
		a.Metadata.Airborne = true // which training leaves open
	}
	return a, err
}
