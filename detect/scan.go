package detect

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
)

// scan is the points of a sweep that can be input, in metres, in the frame of training.
type scan struct {
	points [][3]float64
	// values has a row for each point, with the features after x, y and z, as the network takes them.
	values []float32
	width  int

	unit             [3]float64 // of the cloud's axes
	notFinite, noise int
	intensities      intensities
}

func (s *scan) row(i int) []float32 { return s.values[i*s.width:][:s.width] }

// column is where a feature comes from.
type column struct {
	attribute       cloud.Attribute // empty for zeros
	from, to        float64         // the scales of the sensor and of training
	intensity, tanh bool
}

func (d *Detector) read(c *cloud.Cloud) (*scan, error) {
	if c == nil {
		return nil, fault.New(fault.ErrArgument, "the cloud is nil")
	}
	s := &scan{width: len(d.settings.Input.Features) - 3, intensities: intensities{scale: d.settings.Input.IntensityScale}}
	columns, errColumns := d.bind(c)
	var errUnit error
	s.unit, errUnit = unitOf(c)
	if err := cmp.Or(errColumns, errUnit); err != nil {
		return nil, err
	}
	s.points = make([][3]float64, 0, len(c.Points))
	s.values = make([]float32, len(c.Points)*s.width)
	noise := channels.NoiseOf(c, channels.Vocabulary{})
	for i := range c.Points {
		switch {
		case noise.Has(i):
			s.noise++
		case !channels.Finite(c.Points[i]) || !s.fill(s.row(len(s.points)), columns, i):
			s.notFinite++
		default:
			s.points = append(s.points, c.Points[i])
		}
	}
	s.move(d.sensor)
	return s, nil
}

// move takes the points to metres, and from there to the frame of training. Most scans need neither.
func (s *scan) move(sensor cloud.Pose) {
	if s.unit == [3]float64{1, 1, 1} && sensor.Translation == [3]float64{} && [3]float64(sensor.Rotation[:3]) == [3]float64{} {
		return
	}
	toTraining := sensor.Transform()
	for i, p := range s.points {
		s.points[i] = toTraining([3]float64{p[0] * s.unit[0], p[1] * s.unit[1], p[2] * s.unit[2]})
	}
}

// fill reports whether all the features of point i are finite.
func (s *scan) fill(row []float32, columns []column, i int) bool {
	for k := range columns {
		c, v := &columns[k], 0.0
		if c.attribute.Len() > 0 {
			v = c.attribute.At(i) * c.to / c.from
		}
		if !(math.Abs(v) <= math.MaxFloat32) {
			return false
		}
		if c.intensity {
			s.intensities.add(v)
		}
		if c.tanh {
			v = math.Tanh(v)
		}
		row[k] = float32(v)
	}
	return true
}

func (d *Detector) bind(c *cloud.Cloud) (columns []column, _ error) {
	for k := 3; k < len(d.settings.Input.Features) && len(c.Points) > 0; k++ {
		feature, source := d.settings.Input.Features[k], d.sources()[k]
		own := column{from: 1, to: 1, intensity: feature == detector.Intensity, tanh: slices.Contains(d.settings.Input.Tanh, feature)}
		if own.intensity && d.settings.Sensor.IntensityScale != 0 {
			own.from, own.to = d.settings.Sensor.IntensityScale, cmp.Or(d.settings.Input.IntensityScale, 1)
		}
		attribute, err := c.Attribute(source)
		switch {
		case source == detector.Zero, source == detector.Age && err != nil: // a lone sweep has no age
		case err != nil:
			return nil, fmt.Errorf("%w; the detector takes %s: say what to read for each, or %s, with detect.WithFeatures",
				err, strings.Join(d.settings.Input.Features, ","), detector.Zero)
		case attribute.Len() != len(c.Points):
			return nil, fault.New(cloud.ErrCorrupt, "%s has %d values for %d points", source, attribute.Len(), len(c.Points))
		default:
			own.attribute = attribute
		}
		columns = append(columns, own)
	}
	return columns, nil
}

// unitOf returns the metres in a unit of each axis.
func unitOf(c *cloud.Cloud) ([3]float64, error) {
	units, err := c.Units()
	if errors.Is(err, cloud.ErrNotProjected) && len(c.Points) < plainPoints {
		err = nil // a few stray returns can look like anything
	}
	across := float64(cmp.Or(units.XY, cloud.Metre))
	return [3]float64{across, across, cmp.Or(float64(units.Z), across)}, err
}
