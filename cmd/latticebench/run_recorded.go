package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// recorded is what is known of a recording before its frames are read.
type recorded struct {
	topic  string
	frames int64
	notes  []string
	// With these, each frame has a file of its own, which is numbered.
	numberOut, numberPicture bool
}

// inspect opens the recording of a job.
func (f *runFlags) inspect(cmd *cobra.Command, j *job) error {
	if f.repeat > 0 || f.layers {
		return errors.New("--repeat and --layers are not for a recording, whose frames are each timed")
	}
	r, err := f.topic.open(cmd, j.cloud)
	if err != nil {
		return failed(err)
	}
	defer r.Close()
	own := &recorded{topic: r.Topic(), frames: r.Len(), notes: r.Notes()}
	ownOut := j.files.out != "" && !f.holdsFrames(j.files.extension)
	own.numberOut = ownOut && !namesOneFile(f.out)
	own.numberPicture = f.picture != "" && !namesOneFile(f.picture)
	const advice = "name a folder, or put " + nameMark + " where each frame's name goes"
	switch {
	case own.frames == 0:
		return failed(fmt.Errorf("%s: topic %s has no messages", j.cloud, own.topic))
	case indexNames(r.Files()...).has(j.files.out):
		return fmt.Errorf("--out %s is the input: choose another name", j.files.out)
	case own.frames > 1 && ownOut && !own.numberOut:
		return fmt.Errorf("--out names one file, but %s has %d frames: name a .mcap file, or %s", j.cloud, own.frames, advice)
	case own.frames > 1 && f.picture != "" && !own.numberPicture:
		return fmt.Errorf("--picture names one file, but %s has %d frames: %s", j.cloud, own.frames, advice)
	}
	j.recorded = own
	return nil
}

// filesOf returns those for one frame of a job.
func (j job) filesOf(frame int) outputFiles {
	numbered := func(path string) string {
		extension := filepath.Ext(path)
		return strings.TrimSuffix(path, extension) + frameNumber(frame, j.recorded.frames) + extension
	}
	files := j.files
	if j.recorded != nil && j.recorded.numberOut {
		files.out, files.others = numbered(files.out), nil
		for _, path := range j.files.others {
			files.others = append(files.others, numbered(path))
		}
	}
	if j.recorded != nil && j.recorded.numberPicture {
		files.picture = numbered(files.picture)
	}
	return files
}
