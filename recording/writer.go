package recording

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/mcap"
	"github.com/golattice/go-lattice/internal/ros"
)

const (
	detectionsTopic = "/detections"
	markersTopic    = "/markers"
)

// Writer writes a ROS 2 recording in MCAP. The same calls give the same bytes. It is not safe for concurrent use.
type Writer struct {
	file     *mcap.Writer
	channels map[string]channel // by topic
}

type channel struct {
	id       uint16
	typeName string
}

// NewWriter starts a recording, which is unfinished until [Writer.Close].
func NewWriter(w io.Writer) *Writer {
	return &Writer{file: mcap.NewWriter(w, "ros2", "go-lattice"), channels: map[string]channel{}}
}

// WriteCloud writes a sensor_msgs/PointCloud2, as [cloud.ToPointCloud2] lays it out.
func (w *Writer) WriteCloud(topic string, h Header, c *cloud.Cloud) error {
	header, err := h.forROS()
	if err != nil {
		return err
	}
	m, err := cloud.ToPointCloud2(c)
	if err != nil {
		return err
	}
	dense := !slices.ContainsFunc(c.Points, func(p [3]float64) bool { return !isFinite(p[0]) || !isFinite(p[1]) || !isFinite(p[2]) })
	return w.write(topic, ros.PointCloud2Type, h, ros.EncodePointCloud2(header, m, dense))
}

// WriteBoxes writes a frame's boxes twice: on /detections as a vision_msgs/Detection3DArray, and on /markers as a
// visualization_msgs/MarkerArray. Neither has a place for a velocity. Call it for a frame with no boxes too, so that
// a viewer clears the last ones.
func (w *Writer) WriteBoxes(h Header, boxes []detect.Box) error {
	header, err := h.forROS()
	if err != nil {
		return err
	}
	detections := make([]ros.Detection, len(boxes))
	for i, b := range boxes {
		detections[i] = ros.Detection{Class: b.Class, Score: b.Score, Center: b.Pose(), Size: b.Size}
	}
	if err := w.write(detectionsTopic, ros.DetectionsType, h, ros.EncodeDetections(header, detections)); err != nil {
		return err
	}
	return w.write(markersTopic, ros.MarkersType, h, ros.EncodeMarkers(header, markers(boxes)))
}

// Close writes the summary and the indexes. It leaves the stream open.
func (w *Writer) Close() error { return w.file.Close() }

func (w *Writer) write(topic, typeName string, h Header, data []byte) error {
	c, known := w.channels[topic]
	switch {
	case topic == "":
		return fault.New(fault.ErrArgument, "the topic has no name")
	case known && c.typeName != typeName:
		return fault.New(fault.ErrArgument, "topic %s has %s, so it cannot have %s", topic, c.typeName, typeName)
	case !known:
		id, err := w.file.AddChannel(topic, ros.CDR, mcap.Schema{Name: typeName, Encoding: "ros2msg", Text: ros.Schema(typeName)})
		if err != nil {
			return err
		}
		c = channel{id, typeName}
		w.channels[topic] = c
	}
	return w.file.Write(c.id, h.LogTime, data)
}

func (h Header) forROS() (ros.Header, error) {
	if h.LogTime < 0 {
		return ros.Header{}, fmt.Errorf("%w: the log time, %d ns, is negative", cloud.ErrUnsupported, h.LogTime)
	}
	header := ros.Header{Stamp: h.Stamp, FrameID: h.FrameID}
	return header, header.Check()
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
