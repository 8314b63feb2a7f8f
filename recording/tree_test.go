package recording

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/ros"
)

const ms = 1_000_000

// The moving transforms are logged after the clouds that they are for, and the static one after everything.
func TestPosesFollowTheDriveThatRosbagsWrote(t *testing.T) {
	for _, path := range []string{"testdata/zstd.mcap", "testdata/ros1.mcap", "testdata/splits"} {
		r, err := Open(path, WithPoses())
		require.NoError(t, err)
		require.Equal(t, int64(5), r.Len())
		for frame, err := range r.Frames(t.Context()) {
			require.NoError(t, err)
			require.NotNil(t, frame.Pose, path)
			seconds := float64(frame.Index) / 10
			sin, cos := math.Sincos(seconds)
			got := frame.Pose.Transform()([3]float64{2, 0, 0})
			assert.InDeltaSlice(t, []float64{10*seconds + 3*cos, 3 * sin, 2}, got[:], 1e-9, path)
		}
		r.Close()
	}
}

func newTree() *tree { return &tree{links: map[string]*link{}} }

func shift(parent, child string, stamp int64, x float64) ros.Transform {
	return ros.Transform{Header: ros.Header{Stamp: stamp, FrameID: parent}, Child: child, Pose: cloud.NewPose(x, 0, 0, 0, 0, 0)}
}

func (t *tree) move(parent, child string, stamp int64, x float64) {
	t.add(shift(parent, child, stamp, x), stamp, false)
}

// x returns nil for no pose.
func (t *tree) x(frame string, stamp int64) any {
	if pose := t.pose(Header{Stamp: stamp, FrameID: frame}); pose != nil {
		return pose.Translation[0]
	}
	return nil
}

func TestAPoseNeedsAMovingTransformNearItsStamp(t *testing.T) {
	tr := newTree()
	tr.presume(shift("base", "/lidar", 0, 100))
	assert.Nil(t, tr.x("lidar", 0))
	tr.move("/odom", "base", 0, 0)
	tr.move("odom", "base", 200*ms, 2)
	tr.move("odom", "base", 5000*ms, 50)
	tr.move("odom", "base", 100*ms, math.NaN())
	for stamp, want := range map[int64]any{-21: nil, -20: 100.0, 50: 100.5, 220: 102.0, 300: nil, 5000: 150.0, 5021: nil} {
		assert.Equal(t, want, tr.x("lidar", stamp*ms), stamp)
	}
	assert.Nil(t, tr.x("camera", 0))
}

func TestPosesNeverMixRoots(t *testing.T) {
	tr := newTree()
	tr.move("odom", "base", 0, 1)
	assert.InDelta(t, 1, tr.x("base", 0), 0)
	tr.move("map", "odom", 100*ms, 500)
	tr.move("odom", "base", 100*ms, 2)
	assert.InDelta(t, 2, tr.x("base", 100*ms), 0, "the tree grew above the root")
	tr.move("world", "base", 200*ms, 900)
	assert.Nil(t, tr.x("base", 150*ms), "between two parents")
	assert.Nil(t, tr.x("base", 200*ms), "under another root")
}

func TestALoopHasNoPose(t *testing.T) {
	tr := newTree()
	tr.move("a", "b", 0, 1)
	tr.move("b", "a", 0, 1)
	assert.Nil(t, tr.x("a", 0))
}

func TestHistoryIsBounded(t *testing.T) {
	tr := newTree()
	tr.presume(shift("slow", "lidar", 0, 0))
	for i := range int64(2 * maxSamples) {
		tr.move("odom", "slow", i*100*ms, 0)
		tr.move("odom", "fast", i, 0)
	}
	assert.Len(t, tr.links["slow"].samples, 101)
	assert.Len(t, tr.links["fast"].samples, maxSamples)
	for i := range maxLinks + 10 {
		tr.move("odom", strconv.Itoa(i), int64(i), 0)
	}
	assert.Len(t, tr.links, maxLinks)
	assert.Contains(t, tr.links, "lidar")
}

func TestTransformsComeFromTheCloudsNamespace(t *testing.T) {
	for topic, want := range map[string]bool{"/tf": true, "tf_static": true, "/a/tf": true, "/b/tf": false, "/tf_old": false} {
		assert.Equal(t, want, serves(topic, "/a/points"), topic)
	}
}
