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
	"github.com/golattice/go-lattice/recording"
)

// job is an input, and the files to write for it.
type job struct {
	cloud  string
	chunks cloud.Chunks
	files  outputFiles

	// recorded is set if the input is a recording.
	recorded *recorded
}

// outputFiles are empty if they are not wanted.
type outputFiles struct {
	out, picture string
	others       []string // for the network's outputs after the first
}

func (f outputFiles) all() []string {
	return slices.DeleteFunc(append([]string{f.out, f.picture}, f.others...), func(path string) bool { return path == "" })
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// gathers reports whether --out names one file for the boxes of several scans.
func (f *runFlags) gathers(paths []string) bool {
	return f.isDetector && len(paths) > 1 && namesOneFile(f.out) && f.holdsFrames(f.out) && !slices.ContainsFunc(paths, recording.Recognizes)
}

// holdsFrames reports whether an output takes any number of frames. JSON does so as an array, unless each
// can have its own file.
func (f *runFlags) holdsFrames(out string) bool {
	switch extensionOf(out) {
	case ".mcap":
		return true
	case ".jsonl", ".csv":
		return f.isDetector
	case ".json":
		return f.isDetector && namesOneFile(f.out)
	}
	return false
}

// usualExtension is that of an output in a folder.
func (f *runFlags) usualExtension(input string) string {
	switch isRecording := recording.Recognizes(input); {
	case f.isDetector && isRecording:
		return ".jsonl"
	case f.isDetector:
		return ".json"
	case isRecording:
		return ".mcap"
	}
	return writableExtension(input)
}

// jobs refuses a bad --out or --picture before any work is done.
func (f *runFlags) jobs(cmd *cobra.Command, paths []string) ([]job, error) {
	outs, errOuts := f.outs(paths)
	pictures, errPictures := pictureTargets(f.picture, paths)
	if err := cmp.Or(errOuts, errPictures); err != nil {
		return nil, err
	}
	jobs := make([]job, len(paths))
	for i, path := range paths {
		j := job{cloud: path, chunks: f.chunks(cmd, path, f.threads), files: outputFiles{out: outs[i], picture: pictures[i]}}
		isRecording := recording.Recognizes(path)
		if err := f.checkFiles(j.files, isRecording); err != nil {
			return nil, err
		}
		if isRecording {
			if err := f.inspect(&j); err != nil {
				return nil, err
			}
		}
		jobs[i] = j
	}
	return jobs, nil
}

func (f *runFlags) outs(paths []string) ([]string, error) {
	if !f.gathers(paths) {
		return targets("--out", f.out, paths, f.usualExtension)
	}
	if indexFiles(paths).has(f.out) {
		return nil, fmt.Errorf("--out %s is the input: choose another name", f.out)
	}
	_, err := targets("--out", f.out, paths[:1], f.usualExtension)
	return slices.Repeat([]string{f.out}, len(paths)), err
}

func (f *runFlags) checkFiles(files outputFiles, isRecording bool) error {
	switch out := files.out; {
	case isTensorFile(out) && (f.picture != "" || f.tile > 0):
		return fmt.Errorf("--out %s holds the outputs of one frame, not the points' classes: leave out --picture and --tile", out)
	case isTensorFile(out) && f.isDetector && isRecording:
		return fmt.Errorf("--out %s holds a detector's outputs for a lone scan: convert the recording first", out)
	case out == "", isTensorFile(out), isRecording && extensionOf(out) == ".mcap":
		return nil
	case f.isDetector && !slices.Contains(boxExtensions, extensionOf(out)):
		return fmt.Errorf("--out %s: the model is a detector, whose boxes go in %s", out, strings.Join(boxExtensions, ", "))
	case f.isDetector:
		return nil
	case extensionOf(out) == ".mcap":
		return fmt.Errorf("--out %s: only the clouds of a recording have the stamps that one needs", out)
	}
	if _, err := cloud.OutputFormat(files.out); err != nil {
		return fmt.Errorf("--out %w", err)
	}
	return nil
}

func inputsOf(jobs []job) (paths []string) {
	for _, j := range jobs {
		paths = append(paths, j.cloud)
	}
	return paths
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
		if err := m.CheckFormat(cloud.FormatOf(files.out)); err != nil {
			return fmt.Errorf("--out %s: %w", files.out, err)
		}
		if cloud.FormatOf(files.out) != cloud.NPY {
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
