package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/golattice/go-lattice/store"
)

// paths are all the names of files and folders that a command is given.
type paths struct{ inputs, outputs, models []string }

func pathsOf(cmd *cobra.Command, args []string) paths {
	given := func(flags ...string) (values []string) {
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if !slices.Contains(flags, flag.Name) {
				return
			}
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				values = append(values, list.GetSlice()...)
			} else {
				values = append(values, flag.Value.String())
			}
		})
		return values
	}
	p := paths{
		inputs:  given("checkpoint", "config", "cloud", "compare", "validate"),
		outputs: given("picture", "chart", "cpuprofile"),
		models:  given("model"),
	}
	switch cmd.Name() {
	case "convert":
		p.inputs, p.outputs = append(p.inputs, args[0]), append(p.outputs, args[1])
	case "verify":
		p.models = append(p.models, args...)
	case "run":
		p.inputs, p.outputs = append(p.inputs, args...), append(p.outputs, given("out")...)
	default:
		p.inputs, p.models = append(p.inputs, args...), append(p.models, given("out")...)
	}
	return p
}

// checkPaths comes before any command's own checks. It also moves the report out of the way of data on standard output.
func checkPaths(cmd *cobra.Command, args []string) error {
	p := pathsOf(cmd, args)
	switch {
	case slices.Contains(p.models, standard):
		return errors.New("a model is a folder, so - cannot stand for one")
	case namesStandardTwice(p.inputs):
		return errors.New("- is given for two inputs, and standard input can be read only once")
	case namesStandardTwice(p.outputs):
		return errors.New("- is given for two outputs, and standard output can hold only one")
	case slices.Contains(p.outputs, standard):
		cmd.SetOut(cmd.ErrOrStderr())
	}
	return cmp.Or(p.checkRedirection(cmd), p.checkBuckets(cmd))
}

func namesStandardTwice(names []string) bool {
	first := slices.Index(names, standard)
	return slices.Contains(names[first+1:], standard)
}

// checkRedirection refuses to write over the file that is standard input.
func (p paths) checkRedirection(cmd *cobra.Command) error {
	stdin, isFile := storeOf(cmd).stdin.(*os.File)
	if !isFile || !slices.Contains(p.inputs, standard) {
		return nil
	}
	read, err := stdin.Stat()
	if err != nil {
		return failed(err)
	}
	for _, name := range p.outputs {
		if written, err := os.Stat(name); err == nil && isLocal(name) && os.SameFile(read, written) {
			return fmt.Errorf("%s is the input: choose another name", name)
		}
	}
	return nil
}

// checkBuckets asks each one once, so that a wrong endpoint, key or bucket shows before the work and not after it.
// Keys may be allowed to write what they cannot look at.
func (p paths) checkBuckets(cmd *cobra.Command) error {
	asked := map[string]bool{}
	for _, name := range slices.Concat(p.inputs, p.outputs, p.models) {
		bucket, _, _ := strings.Cut(strings.TrimPrefix(name, "s3://"), "/")
		if !store.IsURL(name) || asked[bucket] {
			continue
		}
		asked[bucket] = true
		if _, err := stat(cmd, name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return failed(err)
		}
	}
	return nil
}

// checkTerminal refuses to fill one with a binary format, which is given by its extension.
func checkTerminal(cmd *cobra.Command, name, extension string) error {
	stdout, isFile := storeOf(cmd).stdout.(*os.File)
	isText := slices.Contains([]string{".csv", ".json", ".jsonl"}, extension)
	if name == standard && !isText && isFile && term.IsTerminal(int(stdout.Fd())) {
		return fmt.Errorf("standard output is a terminal, and %s is binary: send it to a file or a pipe", extension)
	}
	return nil
}
