// Cutsurvey writes a simulated survey as six files of uneven size, for scripts/check-cluster.
//
//	go run ./internal/testkit/cutsurvey FOLDER laz
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
)

// side, in metres, gives half a million points: a few seconds of work.
const side = 220

var origin = [3]float64{500_000, 5_400_000, 100}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: cutsurvey FOLDER EXTENSION")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// fileOf cuts two rows into three files each, at places that are neither in line nor on the grid.
func fileOf(p [3]float64) int {
	x, y := (p[0]-origin[0])/side, (p[1]-origin[1])/side
	file, cuts := 0, [2]float64{0.213, 0.647}
	if y > 0.437 {
		file, cuts = 3, [2]float64{0.391, 0.859}
	}
	for _, cut := range cuts {
		if x > cut {
			file++
		}
	}
	return file
}

func write(folder, extension string) error {
	whole, err := simulate.Survey(simulate.SurveyOptions{Seed: 1, Width: side, Length: side, Origin: origin})
	if err != nil {
		return err
	}
	var files [6][]int
	for i := range whole.Points {
		p := &whole.Points[i]
		for axis := range p {
			p[axis] = math.Round(p[axis]*100) / 100 // as in a real survey
		}
		file := fileOf(*p)
		files[file] = append(files[file], i)
	}
	for file, rows := range files {
		part, err := whole.Select(rows)
		if err != nil {
			return err
		}
		// A copy of the input must not pass for a result.
		part = part.With(cloud.NewAttribute("classification", make([]uint8, len(rows))))
		name := fmt.Sprintf("part-%d.%s", file, extension)
		if _, err := cloud.WriteFile(filepath.Join(folder, name), part); err != nil {
			return err
		}
	}
	return nil
}
