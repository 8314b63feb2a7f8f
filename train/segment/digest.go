package segment

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"math"

	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// identity is how a checkpoint knows its clouds.
type identity struct {
	// Data digests the clouds as they were given. Stored checkpoints fix its recipe.
	Data string `json:"data"`
	// Inputs digests their units, their codes and their noise. A checkpoint may lack it.
	Inputs string `json:"inputs,omitempty"`
}

// digests gathers an identity, cloud by cloud.
type digests struct{ data, inputs hash.Hash }

func newDigests() digests { return digests{sha256.New(), sha256.New()} }

func (d digests) add(l *loaded, list []channels.Channel, voxel float64) {
	columns := make([]func(int) float64, len(list))
	for c, channel := range list {
		columns[c] = l.rawColumn(channel.Name, float32(voxel))
	}
	codes, _ := labelsOf(l.Cloud) // they have been read
	row, labels := make([]float32, len(list)), make([]int32, len(l.Points))
	for i := range l.Points {
		for c, column := range columns {
			row[c] = float32(column(i) / list[c].Divisor)
		}
		d.data.Write(hostmem.As[byte](row))
		labels[i] = l.reader.labelOf(codes.At(i))
	}
	d.data.Write(hostmem.As[byte](l.Points))
	d.data.Write(hostmem.As[byte](labels))
	fmt.Fprintln(d.inputs, l.world.Scale, l.reader.codes)
	d.inputs.Write(hostmem.As[byte](l.labels))
}

func (d digests) identity() identity {
	return identity{hex.EncodeToString(d.data.Sum(nil)[:12]), hex.EncodeToString(d.inputs.Sum(nil)[:12])}
}

// rawColumn returns a feature from the cloud's own values, with no unit, origin or mending of returns.
func (l *loaded) rawColumn(name string, voxel float32) func(i int) float64 {
	number, errNumber := l.Attribute("return_number")
	count, errCount := l.Attribute("number_of_returns")
	unless := func(not func(int) bool) func(int) float64 {
		return func(i int) float64 {
			if errNumber == nil && errCount == nil && not(i) {
				return 0
			}
			return 1
		}
	}
	coordinate := func(i int) float32 {
		v := float32(l.Points[i][name[len(name)-1]-'x'])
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
	if attribute, err := l.Attribute(name); err == nil {
		return attribute.At
	}
	return func(int) float64 { return 0 } // a height, which follows from the points
}
