// Classify sorts the points of an airborne survey into ground, vegetation, buildings and other, with
// the built-in model. A large survey goes tile by tile, so it can be of any size.
//
//	go run ./examples/classify testdata/clouds/town.las classified.las
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/model/aerial"
	"github.com/golattice/go-lattice/tensor"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: classify IN OUT")
	}
	if err := classify(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func classify(in, out string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	device, err := tensor.Open("auto")
	if err != nil {
		return err
	}
	m, err := aerial.New(device)
	if err != nil {
		return err
	}
	result, err := m.PredictTiled(ctx, cloud.ReadChunks(in), model.TileOptions{
		Progress: func(done, total int) { fmt.Printf("%d of %d points\n", done, total) },
	})
	if err != nil {
		return err
	}
	defer result.Close()

	warnings, err := cloud.WriteChunks(ctx, out, result.Classified())
	for _, warning := range append(result.Notes, warnings...) {
		fmt.Println("warning:", warning)
	}
	return err
}
