package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/store"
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
	in      input
	reader  *recording.Reader
	inputs  *fileIndex
	reports []convertedFrame // only for --json
	points  int
	dropped int
}

func (f *convertFlags) convertRecording(cmd *cobra.Command, in input, out string) error {
	if out == "" {
		return errors.New("the output has no name")
	}
	extension := extensionOf(out)
	if out == standard {
		extension = f.format.or(".mcap")
	}
	if err := checkTerminal(cmd, out, extension); err != nil {
		return err
	}
	r, err := f.topic.open(cmd, in.Name)
	if err != nil {
		return failed(err)
	}
	defer r.Close()
	if r.Len() == 0 {
		return failed(fmt.Errorf("%s: topic %s has no messages", in.Name, r.Topic()))
	}
	warn(cmd, in.Name, r.Notes())
	c := conversion{convertFlags: f, cmd: cmd, in: in, reader: r, inputs: indexNames(r.Files()...)}
	if extension == ".mcap" {
		err = c.toRecording(out)
	} else {
		err = c.toFiles(out, extension)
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
			report := convertReport{Cloud: c.in.Name, Out: path, Format: format, Points: kept, Dropped: read - kept}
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
	err := writeFile(c.cmd, out, func(file io.Writer) error {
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

func (c *conversion) toFiles(out, extension string) error {
	if namesFolder(out) {
		out = store.Join(out, nameMark+c.format.or(".pcd"))
	}
	numbered := strings.Contains(out, nameMark)
	if !numbered && c.reader.Len() > 1 {
		return fmt.Errorf("the output names one file, but there are %d clouds: name a folder, with / at its end, or a .mcap file, "+
			"or put %s where each cloud's name goes", c.reader.Len(), nameMark)
	}
	format, err := cloudFormat(out, extension)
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
			if err := storeOf(c.cmd).MakeFolder(c.cmd.Context(), store.Dir(path)); err != nil {
				return "", err
			}
		}
		warnings, err := writeCloud(c.cmd, path, extension, frame.Cloud.Chunks())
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
func frameStem(in input, index int, frames int64) string {
	name := stemOf(in.Name)
	if absolute, err := filepath.Abs(in.Name); err == nil && in.Folder { // a bag may be given as "."
		name = filepath.Base(absolute)
	}
	return name + frameNumber(index, frames)
}

func frameNumber(index int, frames int64) string {
	return fmt.Sprintf("_%0*d", max(6, len(strconv.FormatInt(frames-1, 10))), index)
}
