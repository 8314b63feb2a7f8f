package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
)

// readFlags settle what a cloud's file does not say.
type readFlags struct {
	columns, skipLines        int
	names, delimiter, decimal string
	units                     unitsFlag
}

var (
	delimiters = map[string]rune{"": 0, "comma": ',', "semicolon": ';', "tab": '\t', "space": ' ', "bar": '|', `\t`: '\t', ",": ',', ";": ';', "\t": '\t', " ": ' ', "|": '|'}
	decimals   = map[string]rune{"": 0, "point": '.', "comma": ',', ".": '.', ",": ','}
)

func (f *readFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.columns, "columns", 0, "`N` float32 values to a point in a headerless file (default 4, or 5 for .pcd.bin)")
	flags.StringVar(&f.names, "names", "", "`LIST` of the columns of a text, .npy or headerless file, as in _,x,y,z,intensity; _ leaves one out")
	flags.StringVar(&f.delimiter, "delimiter", "", "what separates the values of a text file: comma, semicolon, tab, space or bar")
	flags.StringVar(&f.decimal, "decimal", "", "the decimal mark of a text file, or an ASCII PLY or PCD: point or comma")
	flags.IntVar(&f.skipLines, "skip-lines", 0, "ignore the first `N` lines of a text file")
}

// unitsFlag is --units, for the commands that convert a cloud's coordinates.
type unitsFlag cloud.Units

func (u *unitsFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(u, "units", "the clouds' units `XY[,Z]`, each m, ft or us-ft, where the file does not say or says wrongly")
}

func (u *unitsFlag) Type() string   { return "units" }
func (u *unitsFlag) String() string { return "" }

func (u *unitsFlag) Set(text string) error {
	units, err := cloud.ParseUnits(text)
	*u = unitsFlag(units)
	return err
}

func (f *readFlags) check(cmd *cobra.Command) error {
	_, knownDelimiter := delimiters[f.delimiter]
	_, knownDecimal := decimals[f.decimal]
	switch {
	case cmd.Flags().Changed("columns") && f.columns < 3:
		return fmt.Errorf("--columns %d: a point has at least x, y and z", f.columns)
	case !knownDelimiter:
		return fmt.Errorf("--delimiter %s: choose comma, semicolon, tab, space or bar", f.delimiter)
	case !knownDecimal:
		return fmt.Errorf("--decimal %s: choose point or comma", f.decimal)
	case f.skipLines < 0:
		return fmt.Errorf("--skip-lines %d: it must not be negative", f.skipLines)
	}
	return nil
}

func (f *readFlags) options(threads int) []cloud.ReadOption {
	opts := []cloud.ReadOption{
		cloud.WithColumns(f.columns), cloud.WithDelimiter(delimiters[f.delimiter]), cloud.WithDecimal(decimals[f.decimal]),
		cloud.WithSkipLines(f.skipLines), cloud.WithThreads(threads), cloud.WithUnits(cloud.Units(f.units)),
	}
	if f.names != "" {
		opts = append(opts, cloud.WithNames(strings.Split(strings.ReplaceAll(f.names, ", ", ","), ",")...))
	}
	return opts
}

// writeFlags are those of the commands that write a cloud.
type writeFlags struct{ finite bool }

func (f *writeFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.finite, "finite", false, "leave the points with a NaN or infinite coordinate out of a written cloud")
}

// write returns the number of points that it wrote.
func (f *writeFlags) write(cmd *cobra.Command, path string, chunks cloud.Chunks) (points int, _ error) {
	if f.finite {
		chunks = chunks.Map((*cloud.Cloud).Finite)
	}
	warnings, err := cloud.WriteChunks(cmd.Context(), path, counting(chunks, &points))
	if err == nil {
		warn(cmd, path, warnings)
	}
	return points, err
}

func warn(cmd *cobra.Command, path string, warnings []string) {
	for _, warning := range warnings {
		note(cmd, "warning: %s: %s", path, warning)
	}
}

// expand replaces each folder with the clouds directly in it, known by their names.
func expand(args []string) (paths []string, err error) {
	for _, arg := range args {
		if !isFolder(arg) {
			paths = append(paths, arg)
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, err
		}
		before := len(paths)
		for _, entry := range entries {
			if path := filepath.Join(arg, entry.Name()); cloud.FormatOf(path) != "" && !strings.HasPrefix(entry.Name(), ".") && !isFolder(path) {
				paths = append(paths, path)
			}
		}
		if len(paths) == before {
			return nil, fmt.Errorf("%s: the folder has no clouds directly in it", arg)
		}
	}
	return slices.Clip(paths), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
