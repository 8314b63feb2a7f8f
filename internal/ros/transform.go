package ros

import "github.com/golattice/go-lattice/cloud"

// Transform is a geometry_msgs/TransformStamped: where the frame Child lies in the header's frame.
type Transform struct {
	Header
	Child string
	Pose  cloud.Pose
}

// IsTFMessage reports whether a type is tf2's list of transforms, or the same list from before tf2.
func IsTFMessage(name string) bool {
	return SameType(name, "tf2_msgs/TFMessage") || SameType(name, "tf/tfMessage")
}

// DecodeTFMessage visits the transforms of a tf2_msgs/TFMessage.
func DecodeTFMessage(encoding string, data []byte, visit func(Transform)) error {
	d, err := newDecoder(encoding, data)
	if err != nil {
		return err
	}
	for n := d.int(); n > 0 && !d.short; n-- {
		t := Transform{Header: d.header(), Child: d.string()}
		t.Pose.Translation = [3]float64{d.float64(), d.float64(), d.float64()}
		t.Pose.Rotation = [4]float64{d.float64(), d.float64(), d.float64(), d.float64()}
		if !d.short {
			visit(t)
		}
	}
	return d.finish("TFMessage")
}
