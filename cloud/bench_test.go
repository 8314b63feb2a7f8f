package cloud_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

// BenchmarkReadFile reads a simulated tile of a million points in each format that can be
// written, and then the files that LATTICE_BENCH_FILES lists, as PATH does folders.
func BenchmarkReadFile(b *testing.B) {
	c, dir := tile(300), b.TempDir()
	var paths []string
	for _, name := range []string{"tile.ply", "tile.pcd", "tile.las", "tile.laz", "tile.npy", "tile.csv"} {
		paths = append(paths, filepath.Join(dir, name))
		kit.Must(cloud.WriteFile(paths[len(paths)-1], c))
	}
	for _, path := range append(paths, filepath.SplitList(os.Getenv("LATTICE_BENCH_FILES"))...) {
		b.Run("file="+filepath.Base(path), func(b *testing.B) {
			points := 0
			for b.Loop() {
				points += len(kit.Must(cloud.ReadFile(path)).Points)
			}
			b.ReportMetric(float64(points)/1e6/b.Elapsed().Seconds(), "Mpoints/s")
		})
	}
}

// BenchmarkWrite writes that tile, and the clouds of those files, as LAS and as LAZ.
func BenchmarkWrite(b *testing.B) {
	for _, path := range append([]string{"tile"}, filepath.SplitList(os.Getenv("LATTICE_BENCH_FILES"))...) {
		b.Run("file="+filepath.Base(path), func(b *testing.B) {
			var c *cloud.Cloud
			if path == "tile" {
				c = tile(300)
			} else {
				c = kit.Must(cloud.ReadFile(path))
			}
			for _, format := range []cloud.Format{cloud.LAS, cloud.LAZ} {
				b.Run("format="+string(format), func(b *testing.B) {
					for b.Loop() {
						kit.Must(cloud.Write(io.Discard, c, format))
					}
					b.ReportMetric(float64(b.N*len(c.Points))/1e6/b.Elapsed().Seconds(), "Mpoints/s")
				})
			}
		})
	}
}
