package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/recording"
)

// topicFlag is --topic, for the commands that read recordings.
type topicFlag string

func (t *topicFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(t), "topic", "", "the topic `NAME` of a recording's clouds, if several have them")
}

// check refuses the flag for an input that has no topics. A missing input is left for its reader to report.
func (t *topicFlag) check(path string) error {
	if _, err := os.Stat(path); *t != "" && err == nil && !recording.Recognizes(path) {
		return fmt.Errorf("--topic is for a recording, and %s is none", path)
	}
	return nil
}

func (t *topicFlag) open(path string, opts ...recording.Option) (*recording.Reader, error) {
	return recording.Open(path, append(opts, recording.WithTopic(string(*t)))...)
}
