// Package conformance replays models with known outputs: the cases of a set, and the example of an exported model.
//
// A set is a folder with manifest.json, and a folder for each case that holds a model,
// inputs.safetensors and expected.safetensors.
package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const manifestFile = "manifest.json"

// Case is an entry of a manifest.
type Case struct {
	Name string `json:"name"`
	// A value passes if |got − want| ≤ ATol + RTol·|want|.
	RTol *float64 `json:"rtol"`
	ATol *float64 `json:"atol"`
	// Ranges gives inputs a spatial range: batches, x, y and z.
	Ranges map[string][]int `json:"spatial_range"`
	// Strides gives the stride that outputs must have.
	Strides map[string][3]int `json:"output_strides"`

	Dir string `json:"-"`
}

// ReadSet lists the cases of the set in a folder.
func ReadSet(dir string) ([]Case, error) {
	path := filepath.Join(dir, manifestFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: give a model's folder, or a set, which is a folder with manifest.json and a folder for each case", err)
	}
	if err != nil {
		return nil, err
	}
	var manifest struct{ Cases []Case }
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifest); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(manifest.Cases) == 0 {
		return nil, fmt.Errorf("%s: it lists no cases", path)
	}
	for i := range manifest.Cases {
		c := &manifest.Cases[i]
		if c.Dir = filepath.Join(dir, c.Name); !filepath.IsLocal(c.Name) || c.RTol == nil || c.ATol == nil {
			return nil, fmt.Errorf("%s: case %d, %q, needs the name of a folder in the set, rtol and atol", path, i, c.Name)
		}
	}
	return manifest.Cases, nil
}
