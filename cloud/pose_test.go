package cloud_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/cloud"
)

func assertMoves(t *testing.T, p cloud.Pose, from, want [3]float64) {
	t.Helper()
	got := p.Transform()(from)
	assert.InDeltaSlice(t, want[:], got[:], 1e-12)
}

func TestAPoseRollsPitchesYawsAndThenTranslates(t *testing.T) {
	const quarter = math.Pi / 2
	point := [3]float64{1, 2, 3}
	assertMoves(t, cloud.Pose{}, point, point)
	assertMoves(t, cloud.NewPose(0, 0, 0, quarter, 0, 0), point, [3]float64{1, -3, 2})
	assertMoves(t, cloud.NewPose(0, 0, 0, 0, quarter, 0), point, [3]float64{3, 2, -1})
	assertMoves(t, cloud.NewPose(10, 20, 30, 0, 0, quarter), point, [3]float64{8, 21, 33})
	assertMoves(t, cloud.Pose{Rotation: [4]float64{0, 0, 5, 5}}, point, [3]float64{-2, 1, 3})

	optical := cloud.NewPose(0, 0, 0, -quarter, 0, -quarter).Unit() // a camera's frame, by ROS's convention
	assert.InDeltaSlice(t, []float64{-0.5, 0.5, -0.5, 0.5}, optical[:], 1e-12)
}

func TestPosesComposeAndInvert(t *testing.T) {
	inner, outer := cloud.NewPose(1, 2, 3, 0.1, 0.2, 0.3), cloud.NewPose(-4, 5, 6, 1, -0.5, 2)
	point := [3]float64{7, -8, 9}
	assertMoves(t, inner.Then(outer), point, outer.Transform()(inner.Transform()(point)))
	assertMoves(t, outer.Inverse(), outer.Transform()(point), point)
}

func TestTowardTurnsTheShorterWayAtASteadyRate(t *testing.T) {
	const degree = math.Pi / 180
	from, to := cloud.NewPose(0, 0, 0, 0, 0, 140*degree), cloud.NewPose(4, 0, 8, 0, 0, -60*degree)
	assertMoves(t, from.Toward(to, 0.25), [3]float64{5, 0, 0}, [3]float64{-4, 0, 2})
	assertMoves(t, cloud.Pose{}.Toward(cloud.Pose{}, 0.5), [3]float64{1, 2, 3}, [3]float64{1, 2, 3})
}
