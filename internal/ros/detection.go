package ros

import "github.com/golattice/go-lattice/cloud"

// Detection is a vision_msgs/Detection3D with one hypothesis.
type Detection struct {
	Class  string
	Score  float64
	Center cloud.Pose
	Size   [3]float64
}

// EncodeDetections encodes a vision_msgs/Detection3DArray.
func EncodeDetections(h Header, detections []Detection) []byte {
	var covariance [36]float64 // zeros say that it is not known
	e := newEncoder()
	e.header(h)
	e.int(len(detections))
	for _, d := range detections {
		e.header(h)
		e.int(1) // results
		e.string(d.Class)
		e.float64s(d.Score)
		e.pose(d.Center)
		e.float64s(covariance[:]...)
		e.pose(d.Center) // bbox
		e.float64s(d.Size[:]...)
		e.string("") // id, which is for an object that is tracked across frames
	}
	return e.finish()
}
