package las

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// viewKind is a record of lines of text, for what another format knew and LAS has no place for.
var viewKind = kind{"go-lattice", 1}

// keepView adds that record to a new file, if there is anything to say.
func (p *plan) keepView() {
	const longest = 1 << 12
	view := p.batch.View
	var lines []string
	if view.Organises(p.whole.Count()) {
		lines = append(lines, fmt.Sprint("shape ", view.Width, view.Height))
	}
	if view.Pose != "" && len(view.Pose) < longest {
		lines = append(lines, "viewpoint "+view.Pose)
	}
	if units := view.UnitsComment(); units != "" {
		lines = append(lines, units)
	}
	if lines != nil {
		record := newVLR(viewKind.user, viewKind.id, "shape, viewpoint and units")
		p.vlrs = append(p.vlrs, record.with([]byte(strings.Join(lines, "\n"))))
	}
}

func (s *survey) view() (view pointfile.View) {
	for _, payload := range s.find(viewKind) {
		for line := range strings.Lines(text(payload)) {
			words := strings.Fields(line)
			switch {
			case len(words) == 3 && words[0] == "shape":
				view.Width, _ = strconv.ParseInt(words[1], 10, 64)
				view.Height, _ = strconv.ParseInt(words[2], 10, 64)
			case len(words) > 1 && words[0] == "viewpoint":
				view.Pose, _ = pointfile.ParsePose(words[1:])
			default:
				view.ReadUnits(words)
			}
		}
	}
	return view
}
