package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/recording"
)

// topicFlag is --topic, for the commands that read recordings.
type topicFlag string

func (t *topicFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(t), "topic", "", "the topic `NAME` of a recording's clouds, if several have them")
}

// check refuses the flag for an input that has no topics. A missing input is left for its reader to report.
func (t *topicFlag) check(cmd *cobra.Command, in input) error {
	if *t == "" || in.isRecording {
		return nil
	}
	if _, err := stat(cmd, in.Name); err == nil {
		return fmt.Errorf("--topic is for a recording, and %s is none", in.Name)
	}
	return nil
}

func (t *topicFlag) open(cmd *cobra.Command, path string, opts ...recording.Option) (*recording.Reader, error) {
	opts = append(opts, recording.WithTopic(string(*t)), recording.WithStore(cmd.Context(), storeOf(cmd)))
	return recording.Open(path, opts...)
}
