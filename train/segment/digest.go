package segment

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// identity is how a checkpoint knows its clouds.
type identity struct {
	// Data digests the clouds as they were given. Stored checkpoints fix its recipe.
	Data string `json:"data"`
	// Inputs digests their units, and which of their points are trained on. A checkpoint may lack it.
	Inputs string `json:"inputs,omitempty"`
}

func (d *dataset) identify(o *Options) identity {
	data, inputs := sha256.New(), sha256.New()
	list, _ := channels.Parse(o.Metadata.Features) // the options have been checked
	reader := newLabelReader(o.Metadata.Classes)
	for _, s := range d.sources {
		columns := make([]func(int) float64, len(list))
		for c, channel := range list {
			columns[c] = s.rawColumn(channel.Name, float32(o.Metadata.VoxelSize))
		}
		labels, _ := labelsOf(s.Cloud) // so have the labels
		row, classes := make([]float32, len(list)), make([]int32, len(s.Points))
		for i := range s.Points {
			for c, column := range columns {
				row[c] = float32(column(i) / list[c].Divisor)
			}
			data.Write(hostmem.As[byte](row))
			classes[i] = reader.classOf(labels.At(i))
		}
		data.Write(hostmem.As[byte](s.Points))
		data.Write(hostmem.As[byte](classes))
		fmt.Fprintln(inputs, s.world.Scale)
		inputs.Write(hostmem.As[byte](s.centres))
	}
	return identity{hex.EncodeToString(data.Sum(nil)[:12]), hex.EncodeToString(inputs.Sum(nil)[:12])}
}

// rawColumn returns a feature from the cloud's own values, with no unit, origin or mending of returns.
func (s *source) rawColumn(name string, voxel float32) func(i int) float64 {
	number, errNumber := s.Attribute("return_number")
	count, errCount := s.Attribute("number_of_returns")
	unless := func(not func(int) bool) func(int) float64 {
		return func(i int) float64 {
			if errNumber == nil && errCount == nil && not(i) {
				return 0
			}
			return 1
		}
	}
	coordinate := func(i int) float32 {
		v := float32(s.Points[i][name[len(name)-1]-'x'])
		if math.IsInf(float64(v), 0) {
			return math.MaxFloat32
		}
		return v
	}
	switch name {
	case "x", "y", "z":
		return func(i int) float64 { return float64(coordinate(i)) }
	case "offset_x", "offset_y", "offset_z":
		return func(i int) float64 {
			u := float64(min(coordinate(i)/voxel, math.MaxFloat32))
			return u - math.Floor(u) - 0.5
		}
	case "one":
		return func(int) float64 { return 1 }
	case "last_return":
		return unless(func(i int) bool { return number.At(i) < count.At(i) })
	case "only_return":
		return unless(func(i int) bool { return count.At(i) > 1 })
	}
	attribute, _ := s.Attribute(name) // it is bound already
	return attribute.At
}
