package ros

import (
	"slices"
	"strings"
)

// The types that are written.
const (
	PointCloud2Type = "sensor_msgs/msg/PointCloud2"
	DetectionsType  = "vision_msgs/msg/Detection3DArray"
	MarkersType     = "visualization_msgs/msg/MarkerArray"
)

// definitions has the constants and fields of each type.
var definitions = map[string][]string{
	"builtin_interfaces/Duration": {"int32 sec", "uint32 nanosec"},
	"builtin_interfaces/Time":     {"int32 sec", "uint32 nanosec"},

	"std_msgs/ColorRGBA": {"float32 r", "float32 g", "float32 b", "float32 a"},
	"std_msgs/Header":    {"builtin_interfaces/Time stamp", "string frame_id"},

	"geometry_msgs/Point":              {"float64 x", "float64 y", "float64 z"},
	"geometry_msgs/Pose":               {"geometry_msgs/Point position", "geometry_msgs/Quaternion orientation"},
	"geometry_msgs/PoseWithCovariance": {"geometry_msgs/Pose pose", "float64[36] covariance"},
	"geometry_msgs/Quaternion":         {"float64 x", "float64 y", "float64 z", "float64 w"},
	"geometry_msgs/Vector3":            {"float64 x", "float64 y", "float64 z"},

	"sensor_msgs/CompressedImage": {"std_msgs/Header header", "string format", "uint8[] data"},
	"sensor_msgs/PointCloud2": {
		"std_msgs/Header header", "uint32 height", "uint32 width", "sensor_msgs/PointField[] fields",
		"bool is_bigendian", "uint32 point_step", "uint32 row_step", "uint8[] data", "bool is_dense",
	},
	"sensor_msgs/PointField": {
		"uint8 INT8=1", "uint8 UINT8=2", "uint8 INT16=3", "uint8 UINT16=4",
		"uint8 INT32=5", "uint8 UINT32=6", "uint8 FLOAT32=7", "uint8 FLOAT64=8",
		"string name", "uint32 offset", "uint8 datatype", "uint32 count",
	},

	"vision_msgs/BoundingBox3D": {"geometry_msgs/Pose center", "geometry_msgs/Vector3 size"},
	"vision_msgs/Detection3D": {
		"std_msgs/Header header", "vision_msgs/ObjectHypothesisWithPose[] results", "vision_msgs/BoundingBox3D bbox", "string id",
	},
	"vision_msgs/Detection3DArray":         {"std_msgs/Header header", "vision_msgs/Detection3D[] detections"},
	"vision_msgs/ObjectHypothesis":         {"string class_id", "float64 score"},
	"vision_msgs/ObjectHypothesisWithPose": {"vision_msgs/ObjectHypothesis hypothesis", "geometry_msgs/PoseWithCovariance pose"},

	"visualization_msgs/Marker": {
		"int32 ARROW=0", "int32 CUBE=1", "int32 SPHERE=2", "int32 CYLINDER=3", "int32 LINE_STRIP=4", "int32 LINE_LIST=5",
		"int32 CUBE_LIST=6", "int32 SPHERE_LIST=7", "int32 POINTS=8", "int32 TEXT_VIEW_FACING=9", "int32 MESH_RESOURCE=10",
		"int32 TRIANGLE_LIST=11", "int32 ARROW_STRIP=12",
		"int32 ADD=0", "int32 MODIFY=0", "int32 DELETE=2", "int32 DELETEALL=3",
		"std_msgs/Header header", "string ns", "int32 id", "int32 type", "int32 action",
		"geometry_msgs/Pose pose", "geometry_msgs/Vector3 scale", "std_msgs/ColorRGBA color",
		"builtin_interfaces/Duration lifetime", "bool frame_locked", "geometry_msgs/Point[] points", "std_msgs/ColorRGBA[] colors",
		"string texture_resource", "sensor_msgs/CompressedImage texture", "visualization_msgs/UVCoordinate[] uv_coordinates",
		"string text", "string mesh_resource", "visualization_msgs/MeshFile mesh_file", "bool mesh_use_embedded_materials",
	},
	"visualization_msgs/MarkerArray":  {"visualization_msgs/Marker[] markers"},
	"visualization_msgs/MeshFile":     {"string filename", "uint8[] data"},
	"visualization_msgs/UVCoordinate": {"float32 u", "float32 v"},
}

// Schema returns the "ros2msg" text of a type: its definition, and then that of each type which it uses.
func Schema(name string) string {
	var text []string
	types := []string{strings.Replace(name, "/msg/", "/", 1)}
	for i := 0; i < len(types); i++ {
		if i > 0 {
			text = append(text, strings.Repeat("=", 80), "MSG: "+types[i])
		}
		for _, line := range definitions[types[i]] {
			text = append(text, line)
			used := line[:strings.IndexAny(line, "[ ")]
			if definitions[used] != nil && !slices.Contains(types, used) {
				types = append(types, used)
			}
		}
	}
	return strings.Join(text, "\n") + "\n"
}
