package ros

import "github.com/golattice/go-lattice/cloud"

// The shapes of a marker.
const (
	Arrow = 0
	Cube  = 1
	Text  = 9
)

// DeleteAll is the action that removes a topic's markers. The zero action adds one.
const DeleteAll = 3

// Marker is the part of visualization_msgs/Marker that plain shapes need.
type Marker struct {
	Namespace     string
	ID            int
	Shape, Action int
	Pose          cloud.Pose
	Scale         [3]float64
	Colour        [4]float32 // red, green, blue and opacity
	Text          string
}

// EncodeMarkers encodes a visualization_msgs/MarkerArray, as ROS 2 defines it from Humble on.
func EncodeMarkers(h Header, markers []Marker) []byte {
	e := newEncoder()
	e.int(len(markers))
	for _, m := range markers {
		e.header(h)
		e.string(m.Namespace)
		e.int(m.ID)
		e.int(m.Shape)
		e.int(m.Action)
		e.pose(m.Pose)
		e.float64s(m.Scale[:]...)
		e.float32s(m.Colour[:]...)
		e.time(0)          // lifetime: until it is deleted
		e.bool(false)      // frame_locked
		e.emptyList()      // points
		e.emptyList()      // colors
		e.string("")       // texture_resource
		e.header(Header{}) // texture.header
		e.string("")       // texture.format
		e.emptyList()      // texture.data
		e.emptyList()      // uv_coordinates
		e.string(m.Text)
		e.string("")  // mesh_resource
		e.string("")  // mesh_file.filename
		e.emptyList() // mesh_file.data
		e.bool(false) // mesh_use_embedded_materials
	}
	return e.finish()
}
