package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/survey"
)

// groupFlags are those of run for several files.
type groupFlags struct {
	separate, together bool
	plan, status       bool
	shard              shardFlag
}

func (f *groupFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.separate, "separate", false, "run each file alone, with no context from its neighbours")
	flags.BoolVar(&f.together, "together", false, "take all the files as one cloud, whatever they seem to be")
	flags.Var(&f.shard, "shard", "run only the part `I/N` of the files: the I-th of N, from 0")
	flags.BoolVar(&f.plan, "plan", false, "only index the files for the shards, and say which are one survey")
	flags.BoolVar(&f.status, "status", false, "only say which files are done, failed or missing")
	cmd.MarkFlagsMutuallyExclusive("separate", "together")
	cmd.MarkFlagsMutuallyExclusive("plan", "status")
}

// shardFlag is --shard. Its count is 0 if it is not given.
type shardFlag struct{ index, count int }

func (s *shardFlag) Type() string   { return "shard" }
func (s *shardFlag) String() string { return "" }

func (s *shardFlag) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(before)
	count, errCount := strconv.Atoi(after)
	if errIndex != nil || errCount != nil || index < 0 || index >= count {
		return errors.New("give I/N, with I from 0 to N-1, as in 0/4")
	}
	*s = shardFlag{index, count}
	return nil
}

func (f *groupFlags) onCluster() bool { return f.plan || f.status || f.shard.count > 0 }

func (f *runFlags) checkSurvey() error {
	oneFile := func(value string) bool { return value != "" && namesOneFile(value) }
	switch {
	case f.onCluster() && (oneFile(f.out) || oneFile(f.picture)):
		return fmt.Errorf("--shard, --plan and --status need an output for each file: give --out and --picture a folder, or a name with %s in it", nameMark)
	case (f.plan || f.status) && f.out == "" && f.picture == "":
		return errors.New("--plan and --status go by the outputs' folder: name it with --out")
	case f.together && (f.isDetector || isTensorFile(f.format.or(extensionOf(f.out)))):
		return errors.New("--together is for the points' classes or rows, not for a detector or for .safetensors")
	}
	return nil
}

// records returns the folder in which runs leave word for each other. It is beside the outputs.
func (f *runFlags) records() string {
	for _, value := range []string{f.out, f.picture} {
		if value != "" && !namesOneFile(value) {
			before, _, _ := strings.Cut(value, nameMark)
			return store.Join(store.Dir(before+"_"), ".survey")
		}
	}
	return ""
}

// openSurvey lists the inputs, or takes the list that was planned.
func (f *runFlags) openSurvey(cmd *cobra.Command, args []string) (*survey.Survey, []input, error) {
	o := survey.Options{
		Store: storeOf(cmd), Read: f.options(cmd, f.threads), Units: cloud.Units(f.units),
		Records: f.records(), Shared: f.onCluster(), Trust: !f.plan && !f.status,
		Expand: func(folder store.Info) ([]store.Info, error) {
			s := &listedOnce{Store: storeOf(cmd)}
			if recording.RecognizesIn(cmd.Context(), s, folder.Name) {
				return []store.Info{folder}, nil
			}
			return survey.Clouds(cmd.Context(), s, folder.Name)
		},
	}
	if f.separate {
		o.Grouping = survey.Separate
	} else if f.together {
		o.Grouping = survey.Together
	}
	s, err := survey.Open(cmd.Context(), args, o)
	if err != nil {
		return nil, nil, failed(err)
	}
	named := map[string]bool{}
	for _, arg := range args {
		named[arg] = true
	}
	var inputs []input
	for _, info := range s.List() { // a folder's files are clouds, and there may be too many to ask
		isRecording := info.Folder || named[info.Name] && recording.RecognizesIn(cmd.Context(), o.Store, info.Name)
		inputs = append(inputs, input{info, isRecording})
	}
	if !slices.ContainsFunc(inputs, isRecording) {
		err = f.topic.check(cmd, inputs[0])
	}
	return s, inputs, err
}
