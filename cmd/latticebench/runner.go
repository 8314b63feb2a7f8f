package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/survey"
)

// runner is one run, on all of its files.
type runner struct {
	*runFlags
	cmd     *cobra.Command
	survey  *survey.Survey
	jobs    []job
	several bool
	whole   *wholePicture // nil unless one picture is to show all the files

	notes    []string // what was decided
	outcomes []survey.Outcome
	reports  [][]runReport // for each job
}

func (f *runFlags) newRunner(cmd *cobra.Command, args []string) (*runner, error) {
	s, inputs, err := f.openSurvey(cmd, args)
	if err != nil {
		return nil, err
	}
	r := &runner{runFlags: f, cmd: cmd, survey: s, several: len(args) > 1 || inputs[0].Name != args[0]}
	wholePicture := len(inputs) > 1 && f.picture != "" && namesOneFile(f.picture) && !f.isDetector
	if wholePicture && !slices.ContainsFunc(inputs, isRecording) {
		if err := r.takePicture(inputs); err != nil {
			return nil, err
		}
	}
	r.jobs, err = f.jobs(cmd, inputs)
	return r, err
}

// takePicture makes --picture that of the survey, and of no file.
func (r *runner) takePicture(inputs []input) error {
	if isTensorFile(r.format.or(extensionOf(r.out))) {
		return r.checkFiles(outputFiles{out: r.out, extension: ".safetensors"}, false)
	}
	if indexFiles(inputs).has(r.picture) {
		return fmt.Errorf("--picture %s is the input: choose another name", r.picture)
	}
	_, err := pictureTargets(r.cmd, "--picture", r.picture, inputs[:1])
	r.whole, r.picture = &wholePicture{path: r.picture}, ""
	return err
}

// task is what to do with each job. One with neighbours is run with them, and only written here.
type task struct {
	model   *model.Model                     // nil for a detector
	receipt func(input string) model.Receipt // nil if the jobs share one output
	alone   func(job, progressOf) ([]runReport, error)
	write   func(job, *model.TiledResult) ([]runReport, error)
}

// progressOf shows how far one job has come.
type progressOf struct {
	share  func(float64)
	status func(string)
}

// eachJob plans the survey, and then does what the flags ask. It prints the errors of several jobs, and goes on.
func (r *runner) eachJob(t task) (err error) {
	ctx := r.cmd.Context()
	if slices.ContainsFunc(r.jobs, func(j job) bool { return j.recorded != nil || isTensorFile(j.files.extension) }) {
		t.model = nil
	}
	if r.notes, err = r.survey.Plan(ctx, t.model); err != nil {
		return failed(err)
	}
	w, err := r.work(t)
	switch {
	case err != nil || r.plan:
		return err
	case r.status:
		r.outcomes, err = r.survey.Status(ctx, w)
		return failed(err)
	}
	for _, text := range r.notes {
		note(r.cmd, "%s", text)
	}
	start := time.Now()
	if err := r.runWithProgress(w, t); err != nil {
		return failed(err)
	}
	r.shareTime(time.Since(start))
	if !r.several && len(r.outcomes) > 0 {
		return failed(r.outcomes[0].Err)
	}
	return nil
}

func (r *runner) work(t task) (w survey.Work, err error) {
	w = survey.Work{
		Model: t.model, Tiles: r.tileOptions(r.cmd), Receipt: t.receipt, SkipDone: r.skipExisting,
		Digest: func(i int) (string, error) { return r.digest(r.cmd, r.jobs[i]) },
	}
	if t.receipt != nil {
		w.Outputs = func(i int) []string { return r.jobs[i].files.kept() }
	}
	if r.whole != nil {
		if groups := r.survey.Groups(); groups > 1 && !r.separate {
			return w, fmt.Errorf("--picture names one file, but the files make %d clouds: name a folder, or put %s where each file's name goes", groups, nameMark)
		}
		r.whole.step, r.whole.files = r.drawnStep(r.survey.Points()), make([]thinned, len(r.jobs))
		// Only a written cloud can give back the classes of a file that is left out.
		w.SkipDone = w.SkipDone && r.out != "" && cloud.FormatOf(r.jobs[0].files.extension) != cloud.NPY
	}
	if r.shard.count > 0 {
		w.Files, err = r.survey.Shard(r.shard.index, r.shard.count)
	}
	return w, err
}

func (r *runner) runWithProgress(w survey.Work, t task) error {
	steps, files := smoothly, len(r.jobs)
	if !r.several {
		steps = 1 // a lone cloud has a bar of its own
	}
	if w.Files != nil {
		files = len(w.Files)
	}
	r.reports = make([][]runReport, len(r.jobs))
	return withProgress(r.cmd, "", steps, func(show func(int, string)) (err error) {
		if stderr := r.cmd.ErrOrStderr(); r.several {
			r.cmd.SetErr(&lockedWriter{to: stderr})
			defer r.cmd.SetErr(stderr)
		}
		var done, ended atomic.Int64
		status := func(text string) {
			show(int(done.Load()), fmt.Sprintf("%d of %d files %s", min(int(ended.Load()), files), files, text))
		}
		w.Tiles.Progress = func(points, total int) {
			done.Store(int64(float64(points) / float64(total) * float64(steps-1))) // the last step would clear the bar
			status("")
		}
		w.Ended = func(o survey.Outcome) {
			if o.Err != nil && r.several {
				printError(r.cmd.ErrOrStderr(), o.Err)
			}
			ended.Add(1)
			status("")
		}
		w.Alone = func(i int, chunks cloud.Chunks, share func(float64)) (err error) {
			j := r.jobs[i]
			j.chunks = chunks
			r.reports[i], err = t.alone(j, progressOf{share, status})
			return err
		}
		w.Write = func(i int, result *model.TiledResult) (err error) {
			r.reports[i], err = t.write(r.jobs[i], result)
			return err
		}
		r.outcomes, err = r.survey.Run(r.cmd.Context(), w)
		return err
	})
}

// shareTime gives the files that were run together the time that the others did not take, by their points.
func (r *runner) shareTime(took time.Duration) {
	seconds, points := took.Seconds(), 0
	for _, reports := range r.reports {
		for _, report := range reports {
			if seconds -= report.Seconds; report.together {
				points += report.Points + 1
			}
		}
	}
	for _, reports := range r.reports {
		if len(reports) == 1 && reports[0].together {
			reports[0].Seconds = seconds * float64(reports[0].Points+1) / float64(points)
		}
	}
}

func (r *runner) print() error {
	switch {
	case r.plan:
		return r.printPlan()
	case r.status:
		return r.printStatus()
	}
	reports, failures := []runReport{}, 0
	for _, o := range r.outcomes {
		switch j := r.jobs[o.File]; o.State {
		case survey.Failed:
			failures++
		case survey.Skipped:
			reports = append(reports, runReport{Cloud: j.cloud, Out: j.files.out, Picture: j.files.picture, AlreadyDone: true})
		default:
			reports = append(reports, r.reports[o.File]...)
		}
	}
	if err := r.printReports(r.cmd, reports, r.several || r.jobs[0].recorded != nil || r.shard.count > 0); err != nil {
		return err
	}
	if failures > 0 {
		return failed(fmt.Errorf("%d of %d clouds failed", failures, len(r.outcomes)))
	}
	return nil
}
