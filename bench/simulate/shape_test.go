package simulate

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	east = vec{1, 0, 0}
	down = vec{0, 0, -1}
)

func TestClip(t *testing.T) {
	t.Parallel()
	// Every form fills the same box: centre (15, 0, 5), 5 to each side.
	for _, c := range []struct {
		name string
		form form
		ray  ray
		want span
	}{
		{"box head on", box, ray{vec{0, 0, 5}, east}, span{10, 20}},
		{"box in at the side, out at the top", box, ray{vec{4, 0, 0}, vec{0.6, 0, 0.8}}, span{10, 12.5}},
		{"box from inside", box, ray{vec{12, 0, 5}, east}, span{0, 8}},
		{"box behind", box, ray{vec{21, 0, 5}, east}, nowhere},
		{"box alongside", box, ray{vec{0, 6, 5}, east}, nowhere},
		{"cylinder 3-4-5 chord", cylinder, ray{vec{0, 3, 9}, east}, span{11, 19}},
		{"cylinder through the caps", cylinder, ray{vec{15, 3, 30}, down}, span{20, 30}},
		{"cylinder past the corner", cylinder, ray{vec{19, 4, 30}, down}, nowhere},
		{"ellipsoid 3-4-5 chord", ellipsoid, ray{vec{0, 0, 9}, east}, span{12, 18}},
		{"ellipsoid past the corner", ellipsoid, ray{vec{0, 4, 9}, east}, nowhere},
		{"gable on the ridge", gable, ray{vec{15, 0, 30}, down}, span{20, 30}},
		{"gable on the left slope", gable, ray{vec{15, 2, 30}, down}, span{24, 30}},
		{"gable on the right slope", gable, ray{vec{15, -4, 30}, down}, span{28, 30}},
		{"gable above a slope", gable, ray{vec{0, 3, 5}, east}, nowhere},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := shape{c.form, vec{10, -5, 0}, vec{20, 5, 10}}
			got := s.clip(c.ray, span{0, math.Inf(1)})
			if c.want.empty() {
				assert.True(t, got.empty(), "got %v", got)
				return
			}
			assert.InDelta(t, c.want.near, got.near, 1e-9)
			assert.InDelta(t, c.want.far, got.far, 1e-9)
		})
	}
}
