package main

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/recording"
)

var boxExtensions = []string{".json", ".jsonl", ".csv", ".mcap"}

// Scans have no stamps and no frame, which a recording needs.
const (
	scanPeriod = 100 * time.Millisecond
	scanFrame  = "lidar"
)

// boxFile takes boxes frame by frame.
type boxFile struct {
	w         io.Writer
	extension string
	series    bool // JSON is then an array of frames
	recording *recording.Writer
	frames    int
}

// writeBoxes lends fill a file in the format of an extension.
func writeBoxes(cmd *cobra.Command, path, extension string, series bool, fill func(*boxFile) error) error {
	return writeDuring(cmd, path, func(w io.Writer) error {
		f := &boxFile{w: w, extension: extension, series: series}
		start, end := "", ""
		switch {
		case f.extension == ".mcap":
			f.recording = recording.NewWriter(w)
			return cmp.Or(fill(f), f.recording.Close())
		case f.extension == ".csv":
			start = detect.CSVHeader
		case f.extension == ".json" && series:
			start, end = "[\n", "]\n"
		}
		return cmp.Or(f.text(start), fill(f), f.text(end))
	})
}

func (f *boxFile) text(s string) error {
	_, err := io.WriteString(f.w, s)
	return err
}

// add takes the boxes of a frame of the input of that name.
func (f *boxFile) add(name string, h recording.Header, recorded bool, boxes []detect.Box) error {
	if !recorded {
		h.Index = f.frames
	}
	f.frames++
	frame := detect.Frame{Cloud: name, Index: h.Index, Stamp: h.Stamp, FrameID: h.FrameID, Boxes: boxes}
	switch {
	case f.recording != nil:
		if !recorded {
			h.Stamp = int64(h.Index) * scanPeriod.Nanoseconds()
			h.LogTime, h.FrameID = h.Stamp, scanFrame
		}
		return f.recording.WriteBoxes(h, boxes)
	case f.extension == ".csv":
		return frame.WriteCSV(f.w)
	case f.extension == ".json" && !f.series:
		encoder := json.NewEncoder(f.w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(map[string]any{"boxes": boxes})
	case f.extension == ".json" && f.frames > 1:
		if err := f.text(","); err != nil {
			return err
		}
	}
	return json.NewEncoder(f.w).Encode(frame)
}
