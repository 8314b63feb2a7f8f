package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/recording"
)

// convertedFrame is what convert prints for each frame. Its keys are kept for good.
type convertedFrame struct {
	convertReport
	Frame   int    `json:"frame"`
	Stamp   int64  `json:"stamp_ns"`
	FrameID string `json:"frame_id"`
}

// conversion is convert at work on a recording.
type conversion struct {
	*convertFlags
	cmd     *cobra.Command
	in      string
	reader  *recording.Reader
	inputs  fileIndex
	reports []convertedFrame // only for --json
	points  int
	dropped int
}

func (f *convertFlags) convertRecording(cmd *cobra.Command, in, out string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	if out == "" {
		return errors.New("the output has no name")
	}
	r, err := f.topic.open(in)
	if err != nil {
		return failed(err)
	}
	defer r.Close()
	if r.Len() == 0 {
		return failed(fmt.Errorf("%s: topic %s has no messages", in, r.Topic()))
	}
	warn(cmd, in, r.Notes())
	c := conversion{convertFlags: f, cmd: cmd, in: in, reader: r, inputs: indexFiles(r.Files())}
	if strings.EqualFold(filepath.Ext(out), ".mcap") && !isFolder(out) {
		err = c.toRecording(out)
	} else {
		err = c.toFiles(out)
	}
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd, c.reports)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintf(w, "%s: %d points in %d frames of %s\n", out, c.points, r.Len(), printable(r.Topic()))
		if c.dropped > 0 {
			fmt.Fprintf(w, "left out %d points that are not finite\n", c.dropped)
		}
	})
}

// each gives write the frames, and notes the file that it says each went to.
func (c *conversion) each(format cloud.Format, write func(recording.Frame) (path string, _ error)) error {
	for frame, err := range c.reader.Frames(c.cmd.Context()) {
		if err != nil {
			return err
		}
		read := len(frame.Cloud.Points)
		if c.finite {
			if frame.Cloud, err = frame.Cloud.Finite(); err != nil {
				return err
			}
		}
		path, err := write(frame)
		if err != nil {
			return err
		}
		kept := len(frame.Cloud.Points)
		c.points += kept
		c.dropped += read - kept
		if c.json {
			report := convertReport{Cloud: c.in, Out: path, Format: format, Points: kept, Dropped: read - kept}
			c.reports = append(c.reports, convertedFrame{report, frame.Index, frame.Stamp, frame.FrameID})
		}
	}
	return nil
}

func (c *conversion) checkOutput(path string) error {
	if c.inputs.has(path) {
		return fmt.Errorf("the output %s is the input: choose another name", path)
	}
	return nil
}

func (c *conversion) toRecording(out string) error {
	if strings.Contains(out, nameMark) {
		return fmt.Errorf("the output %s: one recording holds all the frames, so leave out %s", out, nameMark)
	}
	if err := c.checkOutput(out); err != nil {
		return err
	}
	err := atomicfile.Write(out, func(file io.Writer) error {
		w := recording.NewWriter(file)
		err := c.each(recording.Format, func(frame recording.Frame) (string, error) {
			return out, w.WriteCloud(c.reader.Topic(), frame.Header, frame.Cloud)
		})
		if err != nil {
			return err
		}
		return w.Close()
	})
	if err == nil && len(c.reader.Topics()) > 1 {
		warn(c.cmd, out, []string{fmt.Sprintf("it has only %s, and none of the recording's other topics", c.reader.Topic())})
	}
	return failed(err)
}

func (c *conversion) toFiles(out string) error {
	if isFolder(out) || os.IsPathSeparator(out[len(out)-1]) {
		out = filepath.Join(out, nameMark+".pcd")
	}
	numbered := strings.Contains(out, nameMark)
	if !numbered && c.reader.Len() > 1 {
		return fmt.Errorf("the output names one file, but there are %d clouds: name a folder, with / at its end, or a .mcap file, "+
			"or put %s where each cloud's name goes", c.reader.Len(), nameMark)
	}
	format, err := cloud.OutputFormat(out)
	if err != nil {
		return err
	}
	warned := map[string]bool{} // most warnings hold for every frame
	return failed(c.each(format, func(frame recording.Frame) (string, error) {
		path := strings.ReplaceAll(out, nameMark, frameStem(c.in, frame.Index, c.reader.Len()))
		if err := c.checkOutput(path); err != nil {
			return "", err
		}
		if numbered {
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return "", err
			}
		}
		warnings, err := cloud.WriteChunks(c.cmd.Context(), path, frame.Cloud.Chunks())
		for _, warning := range warnings {
			if err == nil && !warned[warning] {
				warned[warning] = true
				warn(c.cmd, path, []string{warning})
			}
		}
		return path, err
	}))
}

// frameStem names a frame after its recording, as in drive_000042, so that the names sort in time order.
func frameStem(path string, index int, frames int64) string {
	if absolute, err := filepath.Abs(path); err == nil { // a bag may be given as "."
		path = absolute
	}
	name := filepath.Base(path)
	if !isFolder(path) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name + frameNumber(index, frames)
}

func frameNumber(index int, frames int64) string {
	return fmt.Sprintf("_%0*d", max(6, len(strconv.FormatInt(frames-1, 10))), index)
}
