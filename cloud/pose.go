package cloud

import "math"

// Pose is where one frame of coordinates lies in another, as a sensor does in a vehicle. It takes a point
// from the inner frame to the outer one: first it rotates, and then it translates. The zero value changes nothing.
type Pose struct {
	Translation [3]float64
	// Rotation is a quaternion in ROS's order: x, y, z, w. Its length does not matter, and zeros are no rotation.
	Rotation [4]float64
}

// NewPose turns about the fixed x, y and z axes, in that order and in radians, as ROS does.
func NewPose(x, y, z, roll, pitch, yaw float64) Pose {
	about := func(axis int, angle float64) (p Pose) {
		p.Rotation[axis], p.Rotation[3] = math.Sincos(angle / 2)
		return p
	}
	p := about(0, roll).Then(about(1, pitch)).Then(about(2, yaw))
	p.Translation = [3]float64{x, y, z}
	return p
}

// Unit returns the rotation as a quaternion of length 1.
func (p Pose) Unit() [4]float64 {
	q := p.Rotation
	length := math.Sqrt(q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3])
	if length == 0 {
		return [4]float64{0, 0, 0, 1}
	}
	return [4]float64{q[0] / length, q[1] / length, q[2] / length, q[3] / length}
}

// Transform returns the function that takes a point to the outer frame.
func (p Pose) Transform() func(point [3]float64) [3]float64 {
	q := p.Unit()
	x, y, z, w := q[0], q[1], q[2], q[3]
	matrix := [3][3]float64{
		{1 - 2*(y*y+z*z), 2 * (x*y - z*w), 2 * (x*z + y*w)},
		{2 * (x*y + z*w), 1 - 2*(x*x+z*z), 2 * (y*z - x*w)},
		{2 * (x*z - y*w), 2 * (y*z + x*w), 1 - 2*(x*x+y*y)},
	}
	return func(point [3]float64) (moved [3]float64) {
		for axis, row := range &matrix {
			moved[axis] = row[0]*point[0] + row[1]*point[1] + row[2]*point[2] + p.Translation[axis]
		}
		return moved
	}
}

// Rotate turns a direction, which translation does not change.
func (p Pose) Rotate(direction [3]float64) [3]float64 {
	return Pose{Rotation: p.Rotation}.Transform()(direction)
}

// Then returns the pose that applies p, and after it outer.
func (p Pose) Then(outer Pose) Pose {
	a, b := outer.Unit(), p.Unit()
	return Pose{
		Translation: outer.Transform()(p.Translation),
		Rotation: [4]float64{
			a[3]*b[0] + a[0]*b[3] + a[1]*b[2] - a[2]*b[1],
			a[3]*b[1] - a[0]*b[2] + a[1]*b[3] + a[2]*b[0],
			a[3]*b[2] + a[0]*b[1] - a[1]*b[0] + a[2]*b[3],
			a[3]*b[3] - a[0]*b[0] - a[1]*b[1] - a[2]*b[2],
		},
	}
}

// Inverse returns the pose that undoes p.
func (p Pose) Inverse() Pose {
	q, t := p.Unit(), p.Translation
	back := Pose{Rotation: [4]float64{-q[0], -q[1], -q[2], q[3]}}
	back.Translation = back.Rotate([3]float64{-t[0], -t[1], -t[2]})
	return back
}

// Toward returns the pose that is a fraction of the way from p to end. It moves in a straight line, and turns
// the shorter way at a steady rate.
func (p Pose) Toward(end Pose, fraction float64) (between Pose) {
	for axis, from := range p.Translation {
		between.Translation[axis] = from + fraction*(end.Translation[axis]-from)
	}
	a, b := p.Unit(), end.Unit()
	cosine := a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3]
	weightA, weightB := 1-fraction, fraction
	if angle := math.Acos(min(math.Abs(cosine), 1)); angle > 1e-6 {
		weightA = math.Sin(weightA*angle) / math.Sin(angle)
		weightB = math.Sin(weightB*angle) / math.Sin(angle)
	}
	if cosine < 0 { // b and -b are the same rotation
		weightB = -weightB
	}
	for i := range between.Rotation {
		between.Rotation[i] = weightA*a[i] + weightB*b[i]
	}
	return between
}
