package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
)

// job is an input, and the files to write for it.
type job struct {
	number int // among the survey's files
	cloud  string
	info   store.Info // from the listing, or with only the name if the file is missing
	chunks cloud.Chunks
	files  outputFiles

	// recorded is set if the input is a recording.
	recorded *recorded
}

func (j job) input() input { return input{j.info, j.recorded != nil} }

// outputFiles are empty if they are not wanted.
type outputFiles struct {
	out, picture string
	extension    string   // that of out's format, which standard output has too
	others       []string // for the network's outputs after the first
}

func (f outputFiles) all() []string {
	return slices.DeleteFunc(append([]string{f.out, f.picture}, f.others...), func(path string) bool { return path == "" })
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// gathers reports whether --out names one file for the boxes of several scans.
func (f *runFlags) gathers(inputs []input) bool {
	oneFile := f.isDetector && len(inputs) > 1 && namesOneFile(f.out)
	return oneFile && f.holdsFrames(f.boxExtension()) && !slices.ContainsFunc(inputs, isRecording)
}

// boxExtension is that of the one file that --out names for a detector.
func (f *runFlags) boxExtension() string {
	if f.out == standard {
		return f.format.or(".json")
	}
	return extensionOf(f.out)
}

// holdsFrames reports whether a format takes any number of frames. JSON does so as an array, unless each
// can have its own file.
func (f *runFlags) holdsFrames(extension string) bool {
	switch extension {
	case ".mcap":
		return true
	case ".jsonl", ".csv":
		return f.isDetector
	case ".json":
		return f.isDetector && namesOneFile(f.out)
	}
	return false
}

// usualExtension is that of an output in a folder, or on standard output.
func (f *runFlags) usualExtension(cmd *cobra.Command, in input) string {
	switch {
	case f.isDetector && in.isRecording && f.out != standard:
		return f.format.or(".jsonl")
	case f.isDetector:
		return f.format.or(".json")
	case in.isRecording:
		return f.format.or(".mcap")
	}
	return f.format.cloudExtension(cmd, &f.readFlags, in)
}

// jobs refuses a bad --out or --picture before any work is done.
func (f *runFlags) jobs(cmd *cobra.Command, inputs []input) ([]job, error) {
	outs, errOuts := f.outs(cmd, inputs)
	pictures, errPictures := pictureTargets(cmd, "--picture", f.picture, inputs)
	if err := cmp.Or(errOuts, errPictures); err != nil {
		return nil, err
	}
	jobs, reading := make([]job, len(inputs)), f.options(cmd, f.threads)
	for i, in := range inputs {
		files := outputFiles{out: outs[i], extension: extensionOf(outs[i]), picture: pictures[i]}
		if files.out == standard {
			files.extension = f.usualExtension(cmd, in)
		}
		if err := cmp.Or(f.checkFiles(files, in.isRecording), checkTerminal(cmd, files.out, files.extension)); err != nil {
			return nil, err
		}
		jobs[i] = job{number: i, cloud: in.Name, info: in.Info, chunks: cloud.ReadChunks(in.Name, reading...), files: files}
		if in.isRecording {
			if err := f.inspect(cmd, &jobs[i]); err != nil {
				return nil, err
			}
		}
	}
	return jobs, nil
}

func (f *runFlags) outs(cmd *cobra.Command, inputs []input) ([]string, error) {
	usual := func(in input) string { return f.usualExtension(cmd, in) }
	if !f.gathers(inputs) {
		return targets(cmd, "--out", f.out, inputs, usual)
	}
	if indexFiles(inputs).has(f.out) {
		return nil, fmt.Errorf("--out %s is the input: choose another name", f.out)
	}
	_, err := targets(cmd, "--out", f.out, inputs[:1], usual)
	return slices.Repeat([]string{f.out}, len(inputs)), err
}

func (f *runFlags) checkFiles(files outputFiles, isRecording bool) error {
	switch out, extension := files.out, files.extension; {
	case isTensorFile(extension) && (f.picture != "" || f.tile > 0):
		return fmt.Errorf("--out %s holds the outputs of one frame, not the points' classes: leave out --picture and --tile", out)
	case isTensorFile(extension) && f.isDetector && isRecording:
		return fmt.Errorf("--out %s holds a detector's outputs for a lone scan: convert the recording first", out)
	case out == "", isTensorFile(extension), isRecording && extension == ".mcap":
		return nil
	case f.isDetector && !slices.Contains(boxExtensions, extension):
		return fmt.Errorf("--out %s: the model is a detector, whose boxes go in %s", out, strings.Join(boxExtensions, ", "))
	case f.isDetector:
		return nil
	case extension == ".mcap":
		return fmt.Errorf("--out %s: only the clouds of a recording have the stamps that one needs", out)
	}
	if _, err := cloudFormat(files.out, files.extension); err != nil {
		return fmt.Errorf("--out %w", err)
	}
	return nil
}

func inputsOf(jobs []job) (inputs []input) {
	for _, j := range jobs {
		inputs = append(inputs, j.input())
	}
	return inputs
}

var notInNames = regexp.MustCompile(`[^\w-]`)

// fitToModel refuses a file that cannot hold the model's classes, and names one beside each .npy for each
// of the model's other outputs.
func fitToModel(jobs []job, m *model.Model) error {
	taken := map[string]bool{}
	for _, j := range jobs {
		taken[fileKey(j.files.out)] = true
	}
	read := indexFiles(inputsOf(jobs))
	for i := range jobs {
		files := &jobs[i].files
		if err := m.CheckFormat(cloud.FormatOf(files.extension)); err != nil {
			return fmt.Errorf("--out %s: %w", files.out, err)
		}
		if cloud.FormatOf(files.extension) != cloud.NPY || files.out == standard {
			continue
		}
		files.others = nil
		for _, name := range m.Outputs() {
			path := strings.TrimSuffix(files.out, filepath.Ext(files.out)) + "." + notInNames.ReplaceAllString(name, "_") + ".npy"
			if taken[fileKey(path)] || read.has(path) {
				return fmt.Errorf("--out: the output %q would be written over %s: choose another name", name, path)
			}
			taken[fileKey(path)] = true
			files.others = append(files.others, path)
		}
	}
	return nil
}
