package main

import (
	"fmt"
	"image"
	"image/png"
	"io"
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

func (f *readFlags) options(cmd *cobra.Command, threads int) []cloud.ReadOption {
	opts := []cloud.ReadOption{
		cloud.WithColumns(f.columns), cloud.WithDelimiter(delimiters[f.delimiter]), cloud.WithDecimal(decimals[f.decimal]),
		cloud.WithSkipLines(f.skipLines), cloud.WithThreads(threads), cloud.WithUnits(cloud.Units(f.units)),
		cloud.WithContext(cmd.Context()), cloud.WithStore(storeOf(cmd)),
	}
	if f.names != "" {
		opts = append(opts, cloud.WithNames(strings.Split(strings.ReplaceAll(f.names, ", ", ","), ",")...))
	}
	return opts
}

// writeFlags are those of the commands that write a cloud.
type writeFlags struct {
	finite bool
	format formatFlag
}

func (f *writeFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.finite, "finite", false, "leave the points with a NaN or infinite coordinate out of a written cloud")
	f.format.register(cmd)
}

// write returns the number of points that it wrote.
func (f *writeFlags) write(cmd *cobra.Command, path, extension string, chunks cloud.Chunks) (points int, _ error) {
	if f.finite {
		chunks = chunks.Map((*cloud.Cloud).Finite)
	}
	warnings, err := writeCloud(cmd, path, extension, counting(chunks, &points))
	if err == nil {
		warn(cmd, path, warnings)
	}
	return points, err
}

// writeCloud needs the extension only for standard output.
func writeCloud(cmd *cobra.Command, path, extension string, chunks cloud.Chunks) (warnings []string, err error) {
	if path != standard {
		return cloud.WriteTo(cmd.Context(), storeOf(cmd), path, chunks)
	}
	err = writeFile(cmd, path, func(w io.Writer) (err error) {
		warnings, err = cloud.WriteStream(cmd.Context(), w, chunks, cloud.FormatOf(extension))
		return err
	})
	return warnings, err
}

func writePicture(cmd *cobra.Command, path string, img image.Image) error {
	return writeFile(cmd, path, func(w io.Writer) error { return png.Encode(w, img) })
}

func warn(cmd *cobra.Command, path string, warnings []string) {
	for _, warning := range warnings {
		note(cmd, "warning: %s: %s", path, warning)
	}
}
