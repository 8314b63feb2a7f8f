package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/train/segment"
)

// surveyFlags choose labelled clouds.
type surveyFlags struct {
	readFlags
	only []string
}

func (f *surveyFlags) register(cmd *cobra.Command) {
	f.readFlags.register(cmd)
	f.units.register(cmd)
	cmd.Flags().StringArrayVar(&f.only, "only", nil, "take only the files whose paths end in `PATTERN`, as in 'train/*'; it can be given several times")
}

// surveys replaces each folder or table with its clouds.
func (f *surveyFlags) surveys(cmd *cobra.Command, args []string, threads int) (all []segment.Survey, _ error) {
	for _, arg := range args {
		if segment.IsTable(arg) {
			listed, err := segment.ReadTable(arg, append(f.options(threads), cloud.WithContext(cmd.Context()))...)
			if err != nil {
				return nil, err
			}
			all = append(all, listed...)
			continue
		}
		paths, err := expand([]string{arg})
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if !isFolder(arg) || !segment.IsTable(path) {
				all = append(all, segment.Survey{Name: path, Chunks: f.chunks(cmd, path, threads)})
			}
		}
	}
	return all, nil
}

// chosen is surveys, after --only.
func (f *surveyFlags) chosen(cmd *cobra.Command, args []string, threads int) ([]segment.Survey, error) {
	all, err := f.surveys(cmd, args, threads)
	if err != nil {
		return nil, failed(err)
	}
	if len(all) == 0 {
		return nil, failed(fmt.Errorf("%s holds only tables: name one of them", args[0]))
	}
	for _, pattern := range f.only {
		if !slices.ContainsFunc(all, func(s segment.Survey) bool { return endsIn(s.Name, pattern) }) {
			return nil, fmt.Errorf("--only %s matches none of the %d files", pattern, len(all))
		}
	}
	return slices.DeleteFunc(all, func(s segment.Survey) bool {
		return f.only != nil && !slices.ContainsFunc(f.only, func(pattern string) bool { return endsIn(s.Name, pattern) })
	}), nil
}

// endsIn reports whether a pattern matches the last elements of a path.
func endsIn(path, pattern string) bool {
	elements := strings.Split(filepath.ToSlash(path), "/")
	last := elements[max(len(elements)-1-strings.Count(pattern, "/"), 0):]
	matches, _ := filepath.Match(filepath.FromSlash(pattern), filepath.Join(last...)) // a bad pattern matches nothing
	return matches
}
