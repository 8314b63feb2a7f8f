package recording

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/ros"
)

const (
	// A pose is interpolated between two values that are each within maxGap of its stamp. Failing that, one value
	// within maxSkew will do.
	maxGap  = int64(time.Second)
	maxSkew = int64(20 * time.Millisecond)

	// A link remembers its values for this much log time, up to this many.
	history    = int64(10 * time.Second)
	maxSamples = 4096
	// Beyond maxLinks, the one that has been silent for longest is forgotten. Some trackers name a frame for each object.
	maxLinks = 1024
	maxName  = 256
)

// tree is the recent transforms.
type tree struct {
	links map[string]*link // by child
	root  string           // that of the first pose, which all later ones keep
}

// link is where one frame lies in its parent.
type link struct {
	static  bool
	samples []sample // as they were logged; never empty
}

type sample struct {
	stamp, logTime int64
	parent         string
	pose           cloud.Pose
}

// frameName drops the slash that ROS 1 allows before a name.
func frameName(id string) string { return strings.TrimPrefix(id, "/") }

// isUsable is false for the transforms that ROS ignores too, and for names that would fill the memory.
func isUsable(t ros.Transform) bool {
	var length, distance float64
	for _, v := range t.Pose.Rotation {
		length += v * v
	}
	for _, v := range t.Pose.Translation {
		distance += math.Abs(v)
	}
	parent, child := frameName(t.FrameID), frameName(t.Child)
	named := parent != "" && child != "" && parent != child && max(len(parent), len(child)) <= maxName
	return named && length > 0 && isFinite(length+distance)
}

// presume adds a static transform, unless its frame has one already.
func (t *tree) presume(transform ros.Transform) {
	if t.links[frameName(transform.Child)] == nil {
		t.add(transform, 0, true)
	}
}

func (t *tree) add(transform ros.Transform, logTime int64, static bool) {
	if !isUsable(transform) {
		return
	}
	child := frameName(transform.Child)
	l := t.links[child]
	if l == nil && len(t.links) == maxLinks {
		delete(t.links, t.stalest())
	}
	if l == nil || l.static || static {
		l = &link{static: static}
		t.links[child] = l
	}
	l.samples = append(l.samples, sample{transform.Stamp, logTime, frameName(transform.FrameID), transform.Pose})
	for len(l.samples) > maxSamples || logTime-l.samples[0].logTime > history {
		l.samples = l.samples[1:]
	}
}

func (t *tree) stalest() (name string) {
	oldest := int64(math.MaxInt64)
	for child, l := range t.links {
		heard := l.samples[len(l.samples)-1].logTime
		if l.static {
			heard = math.MaxInt64
		}
		if heard < oldest || heard == oldest && child > name {
			name, oldest = child, heard
		}
	}
	return name
}

// pose follows the links from a cloud's frame to the root. If the tree has since grown above the root, as when a
// robot finds itself on a map, it still stops there.
func (t *tree) pose(h Header) *cloud.Pose {
	var pose cloud.Pose
	frame, moving := frameName(h.FrameID), false
	for steps := 0; frame != t.root && t.links[frame] != nil; steps++ {
		l := t.links[frame]
		s, known := l.at(h.Stamp)
		if inLoop := steps == len(t.links); inLoop || !known {
			return nil
		}
		pose, frame = pose.Then(s.pose), s.parent
		moving = moving || !l.static
	}
	if !moving || t.root != "" && frame != t.root {
		return nil
	}
	t.root = frame
	return &pose
}

// at returns the link's value at a stamp.
func (l *link) at(stamp int64) (_ sample, known bool) {
	if l.static {
		return l.samples[0], true
	}
	var before, after *sample
	early, late := maxGap+1, maxGap+1 // how far off they are
	for i := range slices.Backward(l.samples) {
		s := &l.samples[i]
		if s.stamp <= stamp && stamp-s.stamp < early {
			before, early = s, stamp-s.stamp
		}
		if s.stamp > stamp && s.stamp-stamp < late {
			after, late = s, s.stamp-stamp
		}
	}
	switch {
	case before != nil && after != nil && before.parent == after.parent:
		fraction := float64(early) / float64(early+late)
		return sample{parent: before.parent, pose: before.pose.Toward(after.pose, fraction)}, true
	case early <= min(late, maxSkew):
		return *before, true
	case late <= maxSkew:
		return *after, true
	}
	return sample{}, false
}
