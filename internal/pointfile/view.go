package pointfile

import (
	"fmt"
	"math"
	"strings"
)

// View is how a sensor saw a cloud, and what it was measured in. Its zero value says nothing.
type View struct {
	// Width and Height are those of an organised cloud, whose points are the pixels of an
	// image, row after row.
	Width, Height int64
	// Pose is the sensor's position and then its rotation, as the seven numbers of PCD's
	// VIEWPOINT. It is empty for a sensor that is unturned at the origin.
	Pose string
	// Units has that of x and y, a blank, and that of z. It is empty for metres, or if they are not known.
	Units string
}

// Organises reports whether that many points fill an image of several rows. They do not once
// some have been left out.
func (v View) Organises(points int) bool {
	return v.Height > 1 && v.Width > 0 && int64(points)%v.Height == 0 && int64(points)/v.Height == v.Width
}

// ParsePose returns a View's Pose, or false if the words are not seven numbers.
func ParsePose(words []string) (pose string, ok bool) {
	identity := []float64{0, 0, 0, 1, 0, 0, 0}
	if len(words) != len(identity) {
		return "", false
	}
	for i, word := range words {
		v, ok := ParseFloat([]byte(word))
		if !ok {
			return "", false
		}
		if math.Abs(v) != identity[i] {
			pose = strings.Join(words, " ")
		}
	}
	return pose, true
}

// UnitsComment returns the words with which a header's comment gives the units, or "".
func (v View) UnitsComment() string {
	if v.Units == "" {
		return ""
	}
	return unitsKey + " " + v.Units
}

const unitsKey = "go-lattice-units"

// ReadUnits takes the units from the words of a comment, if it gives them.
func (v *View) ReadUnits(words []string) {
	if len(words) == 3 && words[0] == unitsKey {
		v.Units = words[1] + " " + words[2]
	}
}

// Unkept returns the warnings for a file that has no place for the view.
func (v View) Unkept() (warnings []string) {
	if v.Height > 1 && v.Width > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the points keep their order, but their shape, %d by %d, is not kept in CSV", v.Width, v.Height))
	}
	if v.Pose != "" {
		warnings = append(warnings, fmt.Sprintf("the sensor's viewpoint, %.200s, is kept only in PCD, PLY and LAS", v.Pose))
	}
	if v.Units != "" {
		warnings = append(warnings, fmt.Sprintf("the file cannot say that its units are %s; read it with cloud.WithUnits",
			strings.ReplaceAll(v.Units, " ", ",")))
	}
	return warnings
}
