package main

import (
	"cmp"
	"math"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

type evalFlags struct {
	deviceFlags
	surveyFlags
	modelFlags
	maxMemory memoryFlag
	picture   string
	withNoise bool
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "eval CLOUD|TABLE...",
		Short:   "Score a model against the labels of clouds",
		Example: "  latticebench eval tile.laz --model my-model --picture errors.png\n  latticebench eval surveys.tsv --only 'test/*'",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.run,
	}
	f.deviceFlags.register(cmd)
	f.surveyFlags.register(cmd)
	f.modelFlags.register(cmd)
	f.registerChecks(cmd)
	cmd.Flags().StringVar(&f.picture, "picture", "", "draw where the model is wrong in `FILE`.png; for several clouds, a folder or a name with {} in it")
	cmd.Flags().BoolVar(&f.withNoise, "with-noise", false, "give the model the points that are labelled as noise, as it would get them in a cloud with no labels")
	f.maxMemory.register(cmd)
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.deviceFlags.check(), f.readFlags.check(cmd), f.modelFlags.check(cmd)); err != nil {
		return err
	}
	surveys, err := f.chosen(cmd, args, f.threads)
	if err != nil {
		return err
	}
	var paths []string
	for i, s := range surveys {
		if paths = append(paths, s.Name); f.withNoise {
			surveys[i].Chunks = s.Chunks.Map(unmarkNoise)
		}
	}
	pictures, err := pictureTargets(cmd, "--picture", markFolder(cmd, f.picture), named(paths...))
	if err != nil {
		return err
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	var scores []*segment.Score
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) (err error) {
		scores, err = f.score(cmd, d, surveys, pictures)
		return err
	}); err != nil {
		return err
	}
	report := newEvalReport(paths, scores)
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, report.write)
}

// unmarkNoise takes the labels off the points of classes 7 and 18.
func unmarkNoise(c *cloud.Cloud) (*cloud.Cloud, error) {
	codes, _ := c.Attribute("classification")
	if codes.Len() == 0 {
		return c, nil
	}
	labels := make([]float64, codes.Len())
	for i := range labels {
		if labels[i] = codes.At(i); labels[i] == 7 || labels[i] == 18 {
			labels[i] = math.NaN()
		}
	}
	return c.With(cloud.NewAttribute("classification", labels)), nil
}

// score stops at a bad file, since a score of the others would pass for one of all.
func (f *evalFlags) score(cmd *cobra.Command, d *tensor.Device, surveys []segment.Survey, pictures []string) (scores []*segment.Score, _ error) {
	var clouds []cloud.Chunks
	for _, s := range surveys {
		clouds = append(clouds, s.Chunks)
	}
	m, err := f.compile(cmd, d, f.precision, &f.maxMemory, clouds)
	if err != nil {
		return nil, err
	}
	err = withProgress(cmd, "clouds", len(surveys), func(show func(int, string)) error {
		for i, survey := range surveys {
			s, err := f.scoreOne(cmd, m, survey, pictures[i])
			if err != nil {
				return blame(survey.Name, err)
			}
			warn(cmd, survey.Name, s.Notes)
			scores = append(scores, s)
			show(i+1, "")
		}
		return nil
	})
	return scores, failed(err)
}

func (f *evalFlags) scoreOne(cmd *cobra.Command, m *model.Model, survey segment.Survey, picture string) (*segment.Score, error) {
	defer storeOf(cmd).hold(survey.Name)()
	s, wrong := &segment.Score{}, &mistakes{}
	if picture != "" {
		s.Observe = wrong.observe
	}
	if err := s.AddSurvey(cmd.Context(), m, survey); err != nil || picture == "" {
		return s, err
	}
	s.Observe = nil // it holds the points
	return s, wrong.draw(cmd, picture, survey.Name, f.model, s.Classes)
}
