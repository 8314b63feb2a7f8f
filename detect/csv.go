package detect

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile/text"
)

// Frame is the boxes of one cloud, and where that came from. As JSON it is a line of a .jsonl file.
type Frame struct {
	// Cloud is the name of the file or the recording, and Index the place of the frame in its series, from 0.
	Cloud string `json:"cloud"`
	Index int    `json:"frame"`
	// Stamp, in nanoseconds, and FrameID are from the header of a recording's message.
	Stamp   int64  `json:"stamp_ns"`
	FrameID string `json:"frame_id"`
	Boxes   []Box  `json:"boxes"`
}

// CSVHeader is the line that goes before those of [Frame.WriteCSV].
const CSVHeader = "cloud,frame,stamp_ns,frame_id,class,score,x,y,z,length,width,height,yaw,pitch,roll,vx,vy,vz\n"

// WriteCSV writes a line for each box. Its velocity is left empty if it has none. Text that a spreadsheet would
// take for a formula gets an apostrophe before it.
func (f Frame) WriteCSV(w io.Writer) error {
	for _, b := range f.Boxes {
		cells := []string{cell(f.Cloud), fmt.Sprint(f.Index), fmt.Sprint(f.Stamp), cell(f.FrameID), cell(b.Class)}
		for _, v := range slices.Concat([]float64{b.Score}, b.Center[:], b.Size[:], []float64{b.Yaw, b.Pitch, b.Roll}) {
			cells = append(cells, fmt.Sprint(v))
		}
		velocity := make([]string, 3)
		for axis := 0; b.Velocity != nil && axis < 3; axis++ {
			velocity[axis] = fmt.Sprint(b.Velocity[axis])
		}
		if _, err := fmt.Fprintln(w, strings.Join(append(cells, velocity...), ",")); err != nil {
			return err
		}
	}
	return nil
}

func cell(words string) string {
	if strings.ContainsAny(words, "\r\n") {
		words = strconv.Quote(words) // most readers go line by line
	}
	return text.Cell(words)
}
