package main

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/survey"
)

// input is a point file or a recording. A file that is missing has only its name, and its reader reports it.
type input struct {
	store.Info
	isRecording bool
}

func isRecording(in input) bool { return in.isRecording }

// lookUp describes an argument, but does not look into it.
func lookUp(cmd *cobra.Command, name string) (input, error) {
	info, err := stat(cmd, name)
	if isLocal(name) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	info.Name = name
	return input{Info: info}, err
}

// identify is lookUp, and tells a recording.
func identify(cmd *cobra.Command, s store.Store, name string) (input, error) {
	in, err := lookUp(cmd, name)
	in.isRecording = err == nil && recording.RecognizesIn(cmd.Context(), s, name)
	return in, err
}

// expand returns the clouds directly in a folder, known by their names, and anything else as it is. It asks
// nothing about each, since there may be 100,000.
func expand(cmd *cobra.Command, s store.Store, in input) (clouds []input, _ error) {
	if !in.Folder || in.isRecording {
		return []input{in}, nil
	}
	found, err := survey.Clouds(cmd.Context(), s, in.Name)
	for _, info := range found {
		clouds = append(clouds, input{Info: info})
	}
	return clouds, err
}

// expandRecordings expands each argument, but takes a bag's folder for one input.
func expandRecordings(cmd *cobra.Command, args []string, topic topicFlag) (inputs []input, _ error) {
	for _, arg := range args {
		s := &listedOnce{Store: storeOf(cmd)}
		in, err := identify(cmd, s, arg)
		if err != nil {
			return nil, failed(err)
		}
		inside, err := expand(cmd, s, in)
		if err != nil {
			return nil, failed(err)
		}
		inputs = append(inputs, inside...)
	}
	if slices.ContainsFunc(inputs, isRecording) {
		return inputs, nil
	}
	return inputs, topic.check(cmd, inputs[0])
}

// listedOnce keeps the listing that told whether a folder is a bag. It is for one goroutine.
type listedOnce struct {
	store.Store
	folder  string
	entries []store.Info
	err     error
}

func (l *listedOnce) List(ctx context.Context, folder string) ([]store.Info, error) {
	if folder != l.folder {
		l.folder = folder
		l.entries, l.err = l.Store.List(ctx, folder)
	}
	return l.entries, l.err
}
