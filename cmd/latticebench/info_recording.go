package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/recording"
)

// recordingInfo is what info prints for a recording. Its keys are kept for good. Those of a cloud are over all frames.
type recordingInfo struct {
	cloudInfo
	Files  []string          `json:"files"`
	Topics []recording.Topic `json:"topics"`
	Topic  string            `json:"topic"`
	Frames int               `json:"frames"`
	// FrameID is that of the first frame.
	FrameID string `json:"frame_id"`
	// Start and End are the earliest and latest stamps.
	Start   int64   `json:"start_ns"`
	End     int64   `json:"end_ns"`
	Seconds float64 `json:"seconds"`
}

func (info *recordingInfo) add(h recording.Header) {
	if info.Frames == 0 {
		info.FrameID, info.Start, info.End = h.FrameID, h.Stamp, h.Stamp
	}
	info.Frames++
	info.Start, info.End = min(info.Start, h.Stamp), max(info.End, h.Stamp)
	info.Seconds = time.Duration(info.End - info.Start).Seconds()
}

func (f *infoFlags) describeRecording(cmd *cobra.Command, path string) error {
	r, err := f.topic.open(cmd, path)
	if err != nil {
		return failed(err)
	}
	defer r.Close()
	info := recordingInfo{Files: r.Files(), Topics: r.Topics(), Topic: r.Topic()}
	summary, err := cloud.Chunks(func(visit func(*cloud.Cloud) error) error {
		for frame, err := range r.Frames(cmd.Context()) {
			if err == nil {
				info.add(frame.Header)
				err = visit(frame.Cloud)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}).Summarize()
	if err != nil {
		return failed(err)
	}
	source := cloud.Source{Format: recording.Format, Detail: "PointCloud2 on " + r.Topic(), Notes: r.Notes()}
	if f.json {
		info.cloudInfo = newCloudInfo(source, summary)
		return printJSON(cmd, info)
	}
	return printTable(cmd, func(w io.Writer) {
		info.write(w)
		writeSummary(w, source, summary)
	})
}

func (info *recordingInfo) write(w io.Writer) {
	fmt.Fprintln(w, "topic\ttype\tencoding\tmessages")
	for _, t := range info.Topics {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\n", printable(t.Name), printable(t.Type), printable(t.Encoding), t.Messages)
	}
	fmt.Fprintf(w, "\nfiles\t%s\nframes\t%d\n", printable(strings.Join(info.Files, ", ")), info.Frames)
	if info.Frames > 0 {
		start := time.Unix(0, info.Start).UTC().Format(time.RFC3339Nano)
		fmt.Fprintf(w, "stamps\t%.3f s from %s\nframe ID\t%s\n", info.Seconds, start, printable(info.FrameID))
	}
}
