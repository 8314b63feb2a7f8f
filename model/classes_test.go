package model_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/train/segment"
)

// second is a model that gives every point its second class.
func second(classes string, opts ...model.Option) *model.Model {
	opts = append(opts, model.WithFeatures("one/2,one,one/4"))
	if classes != "" {
		opts = append(opts, model.WithClasses(kit.Must(segment.ParseClasses(classes))...))
	}
	return kit.Must(model.New(kit.CPU(), nn.Sequential{}, opts...))
}

func coded(format cloud.Format, codes ...uint16) *cloud.Cloud {
	c := &cloud.Cloud{Points: make([][3]float64, len(codes)), Source: cloud.Source{Format: format}}
	return c.With(cloud.NewAttribute("classification", codes))
}

func codesOf(c *cloud.Cloud, err error) (codes []int) {
	a := kit.Must(kit.Must(c, err).Attribute("classification"))
	for i := range a.Len() {
		codes = append(codes, int(a.At(i)))
	}
	return codes
}

func TestClassifyingKeepsWhatTheUserKnew(t *testing.T) {
	t.Parallel()
	const survey, street = "other=*:1,vegetation=3+4+5,ground=2", "car=10,road=40,person=30"
	before := []uint16{0, 1, 2, 3, 5, 7, 9, 12, 14, 17, 18}
	for name, c := range map[string]struct {
		m      *model.Model
		format cloud.Format
		want   []int
	}{
		"LAS":                   {second(survey), cloud.LAS, []int{5, 5, 5, 3, 5, 7, 9, 12, 14, 17, 18}},
		"LAZ":                   {second(survey), cloud.LAZ, []int{5, 5, 5, 3, 5, 7, 9, 12, 14, 17, 18}},
		"none":                  {second(survey, model.WithKeep()), cloud.LAS, []int{5, 5, 5, 5, 5, 7, 5, 5, 5, 5, 18}},
		"a list":                {second(survey, model.WithKeep(2, 9)), cloud.LAS, []int{5, 5, 2, 5, 5, 7, 9, 5, 5, 5, 18}},
		"a survey in PLY":       {second(survey), cloud.PLY, []int{5, 5, 5, 5, 5, 7, 5, 5, 5, 5, 18}},
		"other codes than LAS":  {second(street), cloud.Headerless, slices.Repeat([]int{40}, len(before))},
		"a model that names 7":  {second("noise=7,water=9,ground=2"), cloud.LAS, []int{9, 9, 9, 3, 5, 9, 9, 12, 14, 17, 18}},
		"codes that swap":       {second("a=2:3,b=3:2,c=14"), cloud.LAS, []int{2, 2, 2, 2, 5, 7, 9, 12, 2, 17, 18}},
		"a class that reads 1":  {second("a=2,b=0+1:6,c=14"), cloud.LAS, []int{6, 6, 6, 3, 5, 7, 9, 12, 6, 17, 18}},
		"a code that is large":  {second("a=2,b=259,c=14"), cloud.PLY, slices.Repeat([]int{259}, len(before))},
		"channels, outside LAS": {second(""), cloud.PLY, slices.Repeat([]int{1}, len(before))},
	} {
		in := coded(c.format, before...)
		assert.Equal(t, c.want, codesOf(c.m.Classified(in, kit.Must(c.m.Predict(t.Context(), in)))), name)
		for _, side := range []float64{0, 1} {
			result := kit.Must(c.m.PredictTiled(t.Context(), in.Chunks(), model.TileOptions{Side: side}))
			assert.Equal(t, c.want, codesOf(result.Classified().Collect()), name)
			result.Close()
		}
	}
}

func TestWhatIsNoLASClassIsNotWrittenAsOne(t *testing.T) {
	t.Parallel()
	m, las, ply := second(""), coded(cloud.LAS, 2), coded(cloud.PLY, 2)
	r := kit.Must(m.Predict(t.Context(), las))
	require.ErrorIs(t, kit.Err(m.Classified(las, r)), model.ErrClasses)
	require.ErrorContains(t, kit.Err(cloud.Write(io.Discard, kit.Must(m.Classified(ply, r)), cloud.LAS)), "numbers of a network's channels")
	require.ErrorIs(t, m.CheckFormat(cloud.LAS), model.ErrClasses)
	require.NoError(t, m.CheckFormat(cloud.PLY))

	wide := second("a=2,b=259,c=14")
	require.ErrorIs(t, wide.CheckFormat(cloud.LAS), model.ErrClasses)
	require.ErrorIs(t, kit.Err(cloud.Write(io.Discard, kit.Must(wide.Classified(ply, r)), cloud.LAS)), cloud.ErrUnsupported)
}
