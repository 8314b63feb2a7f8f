package detect

import (
	"cmp"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/internal/fault"
)

// plainPoints is the fewest that can show that a sensor is not the one of training.
const plainPoints = 500

// intensities sums up those of a scan, on the scale of training.
type intensities struct {
	scale           float64
	positive, above int
	greatest        float64
}

func (n *intensities) add(v float64) {
	if v > 0 {
		n.positive++
		n.greatest = max(n.greatest, v)
	}
	if v > 1.5*n.scale {
		n.above++
	}
}

// checkFit refuses a scan that is plainly not like those of training. One with no point in range may be just
// an empty frame, so that is only kept as a doubt.
func (s *Stream) checkFit(newest *scan) error {
	d, points := s.detector, len(newest.points)
	if s.fits || d.unchecked {
		return nil
	}
	inside, around := d.countInRange(newest.points)
	if err := d.checkIntensities(newest.intensities); err != nil && inside > 0 {
		return err
	}
	// A detector that looks only ahead sees less than half of a sound scan, and a narrow one much less.
	far := 3*around < points
	aside := inside > 0 && 50*inside < points && d.seesTheSensor()
	if points < plainPoints || !far && !aside {
		s.fits = points >= plainPoints && inside > 0
		return nil
	}
	misfit := fault.New(ErrMisfit, "%d of its %d points are in %s", inside, points, d.rangeAdvice())
	if inside > 0 {
		return misfit
	}
	s.doubt = misfit
	return nil
}

// Misfit returns an [ErrMisfit] if sweeps have lain far from the range, and none has fitted. Ask after the last.
func (s *Stream) Misfit() error {
	if s.fits {
		return nil
	}
	return s.doubt
}

func (d *Detector) rangeAdvice() string {
	r := d.settings.Input.Range
	return fmt.Sprintf("the range from %v to %v m; check the cloud's units, and give its frame with detect.WithSensorPose", r[:3], r[3:])
}

// seesTheSensor reports whether the range starts at the origin, where most of a scan's points are.
func (d *Detector) seesTheSensor() bool {
	r := d.settings.Input.Range
	return max(r[0], r[1]) <= 0 && min(r[3], r[4]) >= 0
}

// countInRange also counts the points around the sensor: those at the range's heights, in any direction.
func (d *Detector) countInRange(points [][3]float64) (inside, around int) {
	lo, hi := d.settings.Input.Range[:3], d.settings.Input.Range[3:]
	const leastReach = 25 // metres, which hold most of any street scan
	reach := max(math.Hypot(max(-lo[0], hi[0]), max(-lo[1], hi[1])), leastReach)
	for _, p := range points {
		if p[2] < lo[2] || p[2] > hi[2] || p[0]*p[0]+p[1]*p[1] > reach*reach {
			continue
		}
		around++
		if p[0] >= lo[0] && p[0] <= hi[0] && p[1] >= lo[1] && p[1] <= hi[1] {
			inside++
		}
	}
	return inside, around
}

func (d *Detector) checkIntensities(n intensities) error {
	const enough = 100
	tooStrong := 10*n.above > n.positive
	tooWeak := 200*n.greatest < n.scale
	if n.scale == 0 || n.positive < enough || !tooStrong && !tooWeak {
		return nil
	}
	expected := cmp.Or(d.settings.Sensor.IntensityScale, n.scale)
	greatest := n.greatest * expected / n.scale
	likely := math.Ceil(greatest)
	for _, usual := range []float64{math.MaxUint16, math.MaxUint8, 1} {
		if greatest <= usual && 16*greatest > usual {
			likely = usual
		}
	}
	return fault.New(ErrMisfit, "its intensities reach %.6g, where %g is expected; give the sensor's strongest, as in detect.WithIntensityScale(%g)",
		greatest, expected, likely)
}
