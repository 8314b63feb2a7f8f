package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
)

// formatFlag is --format, for an output whose name has no extension.
type formatFlag string

var formats = []string{"las", "laz", "ply", "pcd", "csv", "npy", "safetensors", "json", "jsonl", "mcap"}

func (f *formatFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "format", "",
		"write standard output, or the files in a folder, in the format with this `EXTENSION`, such as laz or csv (default: the input's own)")
}

// check takes the output's name, after markFolder.
func (f *formatFlag) check(out string) error {
	*f = formatFlag(strings.ToLower(strings.TrimPrefix(string(*f), ".")))
	switch {
	case *f == "":
		return nil
	case !slices.Contains(formats, string(*f)):
		return fmt.Errorf("--format %s: choose from %s", *f, strings.Join(formats, ", "))
	case out != standard && !namesFolder(out) && extensionOf(out) != f.or(""):
		return fmt.Errorf("--format %s is for an output that is - or a folder; a file goes by its extension", *f)
	}
	return nil
}

// or returns the extension that is asked for, or else the usual one.
func (f *formatFlag) or(usual string) string {
	if *f == "" {
		return usual
	}
	return "." + string(*f)
}

// cloudExtension is that of a cloud's output in a folder or on standard output.
func (f *formatFlag) cloudExtension(cmd *cobra.Command, read *readFlags, in input) string {
	format := cloud.FormatOf(in.Name)
	if format == "" && !in.Pipe {
		if r, err := cloud.Open(in.Name, read.options(cmd, 1)...); err == nil { // the work meets any error again, and reports it
			format = r.Source().Format
			r.Close()
		}
	}
	return f.or(writableExtension(format))
}

// writableExtension returns that of a format, or of the nearest that can be written.
func writableExtension(format cloud.Format) string {
	switch format {
	case cloud.LAS, cloud.LAZ, cloud.PCD:
		return "." + string(format)
	case cloud.Text:
		return ".csv"
	}
	return ".ply"
}

// cloudFormat is cloud.OutputFormat for an output that may have no extension in its name.
func cloudFormat(name, extension string) (cloud.Format, error) {
	if name != standard {
		return cloud.OutputFormat(name)
	}
	format, err := cloud.OutputFormat(extension)
	if err != nil {
		return "", fmt.Errorf("-: a cloud cannot be written as %s; choose --format las, laz, ply, pcd, csv or npy", extension)
	}
	return format, nil
}
