package survey_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/survey"
	"github.com/golattice/go-lattice/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "survey"))
	defer func() { _ = os.RemoveAll(folder) }()
	for i, name := range []string{"west.laz", "east.laz"} {
		tile := simulate.SurveyOptions{Width: 20, Length: 20, Origin: [3]float64{500_000 + 20*float64(i), 5_400_000}}
		must(cloud.WriteFile(filepath.Join(folder, name), must(simulate.Survey(tile))))
	}
	m := must(model.Compile(must(aerial.Load(must(tensor.Open("cpu"))))))

	s := must(survey.Open(ctx, []string{folder}, survey.Options{}))
	fmt.Println(must(s.Plan(ctx, m)))
	files := s.List()
	outcomes := must(s.Run(ctx, survey.Work{Model: m, Write: func(i int, r *model.TiledResult) error {
		_, err := cloud.WriteChunks(ctx, files[i].Name+".classified.laz", r.Classified())
		return err
	}}))
	for _, o := range outcomes {
		fmt.Println(filepath.Base(files[o.File].Name), o.State)
	}
	// Output:
	// [2 files are one survey: each gets its halo from its neighbours]
	// east.laz done
	// west.laz done
}
