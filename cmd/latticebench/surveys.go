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
		s := storeOf(cmd)
		if segment.IsTableIn(cmd.Context(), s, arg) {
			listed, err := segment.ReadTableIn(cmd.Context(), s, arg, f.options(cmd, threads)...)
			if err != nil {
				return nil, err
			}
			all = append(all, listed...)
			continue
		}
		given, err := lookUp(cmd, arg)
		if err != nil {
			return nil, err
		}
		inputs, err := expand(cmd, s, given)
		if err != nil {
			return nil, err
		}
		for _, in := range inputs {
			mayBeTable := given.Folder && cloud.FormatOf(in.Name) == cloud.Text
			if !mayBeTable || !segment.IsTableIn(cmd.Context(), s, in.Name) {
				all = append(all, segment.Survey{Name: in.Name, Chunks: f.chunks(cmd, in.Name, threads)})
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
