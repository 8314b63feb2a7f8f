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
)

// job is a cloud, and the files to write for it.
type job struct {
	cloud  string
	chunks cloud.Chunks
	files  outputFiles
}

// outputFiles are empty if they are not wanted.
type outputFiles struct {
	out, picture string
	others       []string // for the network's outputs after the first
}

func (f outputFiles) all() []string {
	return slices.DeleteFunc(append([]string{f.out, f.picture}, f.others...), func(path string) bool { return path == "" })
}

// jobs refuses a bad --out or --picture before any work is done.
func (f *runFlags) jobs(cmd *cobra.Command, paths []string) ([]job, error) {
	outs, errOuts := targets("--out", f.out, paths, writableExtension)
	pictures, errPictures := targets("--picture", f.picture, paths, func(string) string { return ".png" })
	if err := cmp.Or(errOuts, errPictures); err != nil {
		return nil, err
	}
	jobs := make([]job, len(paths))
	for i, path := range paths {
		jobs[i] = job{path, f.chunks(cmd, path, f.threads), outputFiles{out: outs[i], picture: pictures[i]}}
		if _, err := cloud.OutputFormat(outs[i]); f.out != "" && err != nil && !isTensorFile(outs[i]) {
			return nil, fmt.Errorf("--out %w", err)
		}
		if isTensorFile(outs[i]) && (f.picture != "" || f.tile > 0) {
			return nil, fmt.Errorf("--out %s holds the outputs of one frame, not the points' classes: leave out --picture and --tile", outs[i])
		}
		if f.picture != "" && !strings.EqualFold(filepath.Ext(pictures[i]), ".png") {
			return nil, fmt.Errorf("--picture %s: the name must end in .png", f.picture)
		}
	}
	return jobs, nil
}

var notInNames = regexp.MustCompile(`[^\w-]`)

// fitToModel refuses a file that cannot hold the model's classes, and names one beside each .npy for each
// of the model's other outputs.
func fitToModel(jobs []job, m *model.Model) error {
	var inputs []string
	taken := map[string]bool{}
	for _, j := range jobs {
		inputs = append(inputs, j.cloud)
		taken[fileKey(j.files.out)] = true
	}
	read := indexFiles(inputs)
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
