package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/artifact/checkpoint"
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
	in, err := identify(cmd, storeOf(cmd), args[0])
	if err := cmp.Or(failed(err), f.topic.check(cmd, in)); err != nil {
		return err
	}
	switch _, err := stat(cmd, in.Name); {
	case in.Name == aerialModel, in.Folder && !in.isRecording:
		return f.describeModel(cmd, in.Name)
	case err != nil:
		return failed(err)
	case f.graph != "":
		return errors.New("--graph is for a model's folder")
	case in.isRecording:
		return f.describeRecording(cmd, in.Name)
	case checkpoint.RecognizesIn(cmd.Context(), storeOf(cmd), in.Name):
		return f.describeCheckpoint(cmd, in.Name)
	}
	return f.describeCloud(cmd, in.Name)
}

func (f *infoFlags) describeCheckpoint(cmd *cobra.Command, name string) error {
	var contents *checkpoint.Contents
	err := withMirror(cmd, func(m *mirror) error {
		path, err := m.fetch(name, nothing)
		if err == nil {
			contents, err = checkpoint.List(path)
		}
		return err
	})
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
