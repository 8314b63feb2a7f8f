package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/recording"
)

// frameLoop goes through the frames of one job.
type frameLoop struct {
	job
	source source
	status func(string) // of the bar for several clouds
	warned warnings
	// eachFrame keeps a report for each frame of a recording. Without it there is one, with their totals.
	eachFrame bool
}

// warnings remembers which kinds have been given, since most would hold for every frame of a recording.
type warnings map[string]bool

var digits = regexp.MustCompile(`\d+`)

// fresh returns all the notes if w is nil.
func (w warnings) fresh(notes []string) (first []string) {
	for _, text := range notes {
		if kind := digits.ReplaceAllString(text, "0"); !w[kind] {
			first = append(first, text)
			if w != nil {
				w[kind] = true
			}
		}
	}
	return first
}

// name says which frame a message is about.
func (l *frameLoop) name(f recording.Frame) string {
	if l.recorded == nil {
		return l.cloud
	}
	return fmt.Sprintf("%s, frame %d", l.cloud, f.Index)
}

// each begins the frames in order, and returns their reports.
func (l *frameLoop) each(begin func(recording.Frame, outputFiles) (frameWork, error)) (reports []runReport, err error) {
	cmd, frames := l.source.cmd, 1
	if l.recorded != nil {
		warn(cmd, l.cloud, l.recorded.notes)
		frames, l.warned = int(l.recorded.frames), warnings{}
	}
	err = withProgress(cmd, "frames", frames, func(show func(int, string)) error {
		stderr := cmd.ErrOrStderr()
		if frames > 1 { // the library may have a note on any of those in flight
			cmd.SetErr(&lockedWriter{to: stderr})
			defer cmd.SetErr(stderr)
		}
		start, sum := time.Now(), &totals{}
		return l.fly(begin, func(frame recording.Frame, report runReport, err error) error {
			if err != nil {
				return blame(l.name(frame), err)
			}
			files := l.filesOf(frame.Index)
			report.Cloud, report.Out, report.Others, report.Picture = l.cloud, files.out, files.others, files.picture
			report.Seconds, start = time.Since(start).Round(time.Millisecond).Seconds(), time.Now()
			if l.recorded != nil {
				report.Message = &messageReport{frame.Index, frame.Stamp, frame.FrameID}
			}
			if l.recorded != nil && !l.eachFrame {
				reports = []runReport{sum.add(report)}
			} else {
				reports = append(reports, report)
			}
			show(frame.Index+1, "")
			l.status(fmt.Sprintf("(%d%% of this one)", 100*(frame.Index+1)/frames))
			return nil
		})
	})
	return reports, err
}

// fly tells ended of each frame in order. The frames before an error are all finished.
func (l *frameLoop) fly(begin func(recording.Frame, outputFiles) (frameWork, error), ended func(recording.Frame, runReport, error) error) error {
	f := flight{ended: ended}
	defer f.close()
	for frame, err := range l.source.frames(l.input()) {
		if err != nil {
			return cmp.Or(f.finishAllBut(0), blame(l.cloud, err))
		}
		work, err := begin(frame, l.filesOf(frame.Index))
		if err != nil {
			return cmp.Or(f.finishAllBut(0), blame(l.name(frame), err))
		}
		if err := f.add(frame, work); err != nil {
			return err
		}
	}
	return f.finishAllBut(0)
}

// writeDuring is writeFile, for work whose errors are not the file's.
func writeDuring(cmd *cobra.Command, path string, work func(io.Writer) error) (err error) {
	errFile := writeFile(cmd, path, func(w io.Writer) error {
		err = work(w)
		return err
	})
	return cmp.Or(err, errFile)
}

// classifyRecording runs a model that is no detector on each frame.
func (f *runFlags) classifyRecording(l *frameLoop, m *model.Model) (reports []runReport, err error) {
	if l.files.extension != ".mcap" {
		return l.each(func(frame recording.Frame, files outputFiles) (frameWork, error) {
			return f.classifyFrame(l, m, frame, files, nil), nil
		})
	}
	err = writeDuring(l.source.cmd, l.files.out, func(file io.Writer) error {
		w := recording.NewWriter(file)
		reports, err = l.each(func(frame recording.Frame, files outputFiles) (frameWork, error) {
			files.out = ""
			return f.classifyFrame(l, m, frame, files, w), nil
		})
		return cmp.Or(err, w.Close())
	})
	return reports, err
}

// classifyFrame writes the classified cloud to w too, unless that is nil.
func (f *runFlags) classifyFrame(l *frameLoop, m *model.Model, frame recording.Frame, files outputFiles, w *recording.Writer) frameWork {
	r := &cloudRun{runFlags: f, job: job{cloud: l.name(frame), chunks: frame.Cloud.Chunks(), files: files}, cmd: l.source.cmd, m: m, warned: l.warned}
	r.needsClasses = w != nil
	return frameWork{
		ahead: func() (err error) {
			r.result, err = m.PredictTiled(r.cmd.Context(), r.chunks, f.tileOptions(r.cmd))
			r.ranAhead = err == nil
			return err
		},
		finish: func() (runReport, error) { return r.finishFrame(l, frame, w) },
		drop:   r.close,
	}
}

func (r *cloudRun) finishFrame(l *frameLoop, frame recording.Frame, w *recording.Writer) (runReport, error) {
	if err := r.compute(); err != nil {
		return runReport{}, err
	}
	r.describe()
	if w == nil {
		return r.report, nil
	}
	classified, err := r.result.Classified().Collect()
	if err == nil && r.finite {
		classified, err = classified.Finite()
	}
	if err != nil {
		return runReport{}, err
	}
	return r.report, w.WriteCloud(l.recorded.topic+"/classified", frame.Header, classified)
}
