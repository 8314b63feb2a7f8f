package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// once is a flag that may be given only once.
type once struct {
	pflag.Value
	given bool
}

func (o *once) Set(text string) error {
	if o.given {
		return errors.New("it takes one value, and the one before would be dropped")
	}
	o.given = true
	return o.Value.Set(text)
}

// refuseRepeats is for the flags that name a file or hold a list. A second one reads as an addition, but would
// replace the first.
func refuseRepeats(root *cobra.Command) {
	names := []string{"out", "picture", "chart", "cpuprofile", "compare", "cloud", "checkpoint", "config", "model", "classes", "features", "names", "keep", "topic", "format"}
	for _, cmd := range root.Commands() {
		for _, name := range names {
			if flag := cmd.Flags().Lookup(name); flag != nil {
				flag.Value = &once{Value: flag.Value}
			}
		}
	}
}
