package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/recording"
)

type infoFlags struct {
	readFlags
	topic   topicFlag
	graph   string
	threads int
	json    bool
}

func infoCommand() *cobra.Command {
	var f infoFlags
	cmd := &cobra.Command{
		Use:     "info FILE",
		Short:   "Describe a cloud, a recording, a model's folder or a checkpoint",
		Example: "  latticebench info tile.laz\n  latticebench info my-model --graph dot | dot -Tsvg > model.svg",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	cmd.Flags().StringVar(&f.graph, "graph", "", "print a model's graph, in `FORM` text or dot, in place of the summary")
	f.register(cmd)
	f.topic.register(cmd)
	registerThreads(cmd, &f.threads)
	registerJSON(cmd, &f.json)
	cmd.MarkFlagsMutuallyExclusive("graph", "json")
	return cmd
}

func (f *infoFlags) run(cmd *cobra.Command, args []string) error {
	if f.graph != "" && f.graph != "text" && f.graph != "dot" {
		return fmt.Errorf("--graph %s: choose text or dot", f.graph)
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	if err := f.topic.check(args[0]); err != nil {
		return err
	}
	isRecording := recording.Recognizes(args[0])
	switch info, err := os.Stat(args[0]); {
	case args[0] == aerialModel, err == nil && info.IsDir() && !isRecording:
		return f.describeModel(cmd, args[0])
	case err != nil:
		return failed(err)
	case f.graph != "":
		return errors.New("--graph is for a model's folder")
	case isRecording:
		return f.describeRecording(cmd, args[0])
	case checkpoint.Recognizes(args[0]):
		return f.describeCheckpoint(cmd, args[0])
	}
	return f.describeCloud(cmd, args[0])
}

func (f *infoFlags) describeCheckpoint(cmd *cobra.Command, path string) error {
	contents, err := checkpoint.List(path)
	if err != nil {
		return failed(err)
	}
	if f.json {
		return printJSON(cmd, contents)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintf(w, "%s checkpoint: %d tensors, %d values\n", contents.Format, len(contents.Tensors), countValues(contents))
		for _, t := range contents.Tensors {
			fmt.Fprintf(w, "%s\t%s\t%v\n", printable(t.Name), t.DType, t.Shape)
		}
	})
}

func countValues(c *checkpoint.Contents) (total int) {
	for _, t := range c.Tensors {
		size := 1
		for _, n := range t.Shape {
			size *= n
		}
		total += size
	}
	return total
}
