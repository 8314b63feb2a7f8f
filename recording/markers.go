package recording

import (
	"fmt"

	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/ros"
)

// palette has a red, green and blue for each label, and then starts again.
var palette = [][3]float32{
	{0.2, 0.6, 1}, {1, 0.5, 0.1}, {0.2, 0.8, 0.3}, {0.95, 0.2, 0.25}, {0.7, 0.45, 1},
	{1, 0.9, 0.2}, {0.1, 0.9, 0.9}, {1, 0.5, 0.8}, {0.7, 0.5, 0.3}, {0.8, 0.8, 0.8},
}

const (
	boxOpacity = 0.35 // so that the points show through
	arrowWidth = 0.1
	arrowReach = 0.5 // beyond the front of the box
	textHeight = 0.5
)

// markers clears the last frame's, and then draws each box, its heading and its label. A viewer can hide each of
// the three by its namespace.
func markers(boxes []detect.Box) []ros.Marker {
	all := []ros.Marker{{Action: ros.DeleteAll}}
	for id, b := range boxes {
		rgb := palette[uint(b.Label)%uint(len(palette))]
		solid := [4]float32{rgb[0], rgb[1], rgb[2], 1}

		box := ros.Marker{Namespace: "boxes", ID: id, Shape: ros.Cube, Pose: b.Pose(), Scale: b.Size, Colour: solid}
		box.Colour[3] = boxOpacity

		heading := ros.Marker{Namespace: "headings", ID: id, Shape: ros.Arrow, Pose: b.Pose(), Colour: solid}
		heading.Scale = [3]float64{b.Size[0]/2 + arrowReach, arrowWidth, arrowWidth}

		label := ros.Marker{Namespace: "labels", ID: id, Shape: ros.Text, Colour: solid}
		label.Text = fmt.Sprintf("%s %.2f", b.Class, b.Score)
		label.Pose.Translation = [3]float64{b.Center[0], b.Center[1], b.Center[2] + b.Size[2]/2 + textHeight}
		label.Scale[2] = textHeight

		all = append(all, box, heading, label)
	}
	return all
}
