package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/internal/ros"
)

// Topic describes a topic. One that has messages of several types is described once for each.
type Topic struct {
	Name string `json:"name"`
	// Type is as in "sensor_msgs/msg/PointCloud2", or empty if the recording does not say.
	Type string `json:"type"`
	// Encoding is "cdr" for ROS 2, and "ros1" for ROS 1.
	Encoding string `json:"encoding"`
	Messages int64  `json:"messages"`
}

func listTopics(files []*mcap.File) (topics []Topic) {
	counts := map[Topic]int64{}
	for _, f := range files {
		for _, c := range f.Channels {
			counts[Topic{Name: c.Topic, Type: c.Type, Encoding: c.Encoding}] += c.Count
		}
	}
	for t, count := range counts {
		t.Messages = count
		topics = append(topics, t)
	}
	slices.SortFunc(topics, func(a, b Topic) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Encoding, b.Encoding))
	})
	return topics
}

func (t Topic) hasCloudType() bool { return ros.SameType(t.Type, ros.PointCloud2Type) }

func (t Topic) typeName() string { return cmp.Or(t.Type, "messages of no declared type") }

// checkClouds says why a topic cannot be read as clouds.
func (t Topic) checkClouds() error {
	switch {
	case !t.hasCloudType():
		return fmt.Errorf("%w: topic %.200s has %.200s, and only sensor_msgs/PointCloud2 can be read%s",
			cloud.ErrUnsupported, t.Name, t.typeName(), remedy([]Topic{t}))
	case t.Encoding != ros.CDR && t.Encoding != ros.ROS1:
		return fmt.Errorf("%w: topic %.200s is encoded as %.40q, and only cdr and ros1 can be read",
			cloud.ErrUnsupported, t.Name, t.Encoding)
	}
	return nil
}

// remedy says how to get clouds that can be read, if the topics have points in another form.
func remedy(topics []Topic) string {
	for _, t := range topics {
		if strings.HasPrefix(t.Type, "livox") && strings.HasSuffix(t.Type, "/CustomMsg") {
			return "; Livox's driver publishes PointCloud2 if its xfer_format is 0"
		}
	}
	return ""
}

func describe(topics []Topic) string {
	const most = 20
	var parts []string
	for _, t := range topics[:min(len(topics), most)] {
		parts = append(parts, fmt.Sprintf("%.200s (%d of %.200s)", t.Name, t.Messages, t.typeName()))
	}
	if len(topics) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(topics)-most))
	}
	return strings.Join(parts, ", ")
}

func (r *Reader) topicsThat(keep func(Topic) bool) []Topic {
	return slices.DeleteFunc(r.Topics(), func(t Topic) bool { return !keep(t) })
}

// chooseTopic takes the named topic, or else the only one that has clouds.
func (r *Reader) chooseTopic(name string) error {
	if len(r.topics) == 0 {
		return r.noTopics()
	}
	candidates, err := r.candidates(name)
	if err != nil {
		return err
	}
	r.topic = candidates[0].Name
	if candidates[len(candidates)-1].Name != r.topic {
		return fmt.Errorf("%w: several topics have clouds: %s; choose one with recording.WithTopic",
			cloud.ErrAmbiguous, describe(candidates))
	}
	for _, t := range preferUsed(r.topicsThat(func(t Topic) bool { return t.Name == r.topic })) {
		if err := t.checkClouds(); err != nil {
			return err
		}
		r.frames += t.Messages
	}
	return nil
}

func (r *Reader) noTopics() error {
	if slices.ContainsFunc(r.files, func(f *mcap.File) bool { return f.Unfinished }) {
		return fmt.Errorf("%w: the recording is empty, or ends before its first whole chunk", cloud.ErrCorrupt)
	}
	return fmt.Errorf("%w: the recording has no topics", cloud.ErrUnsupported)
}

func (r *Reader) candidates(name string) ([]Topic, error) {
	clouds := preferUsed(r.topicsThat(Topic.hasCloudType))
	if name == "" && len(clouds) == 0 {
		return nil, fmt.Errorf("%w: no topic has sensor_msgs/PointCloud2; the recording has %s%s",
			cloud.ErrUnsupported, describe(r.topics), remedy(r.topics))
	}
	if name == "" {
		return clouds, nil
	}
	for _, spelling := range []string{name, "/" + name, strings.TrimPrefix(name, "/")} {
		if named := r.topicsThat(func(t Topic) bool { return t.Name == spelling }); len(named) > 0 {
			return named, nil
		}
	}
	if len(clouds) == 0 {
		clouds = r.topics
	}
	return nil, fmt.Errorf("%w: there is no topic %.200s; the recording has %s", cloud.ErrUnsupported, name, describe(clouds))
}

// preferUsed leaves out the topics with no messages, unless that is all of them.
func preferUsed(topics []Topic) []Topic {
	if used := slices.DeleteFunc(slices.Clone(topics), func(t Topic) bool { return t.Messages == 0 }); len(used) > 0 {
		return used
	}
	return topics
}
