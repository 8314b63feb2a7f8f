package survey_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/hostmem"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/survey"
)

const (
	east, north = 500_000, 5_400_000
	side        = 180
	year        = 365 * 24 * 60 * 60
	someDate    = 3e8 // as an adjusted GPS time
)

// whole has several points to a voxel, and numbers them in the attribute id.
var whole = sync.OnceValue(func() *cloud.Cloud {
	c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: side, Length: side, Density: 0.8, Origin: [3]float64{east, north, 50}}))
	ids := make([]uint32, len(c.Points))
	for i := range c.Points {
		ids[i] = uint32(i)
		for axis, v := range c.Points[i] {
			c.Points[i][axis] = math.Round(v*100) / 100
		}
	}
	return timed(c.With(cloud.NewAttribute("id", ids)), someDate)
})

func timed(c *cloud.Cloud, start float64) *cloud.Cloud {
	times, ids := make([]float64, len(c.Points)), kit.Must(c.Attribute("id"))
	for i := range times {
		times[i] = start + ids.At(i)/1000
	}
	return c.With(cloud.NewAttribute("gps_time", times))
}

// network has heights that reach about 45 m, and sees about 6.
func network(opts ...model.Option) *model.Model {
	d := kit.CPU()
	opts = append(opts, model.WithVoxelSize(1), model.WithFeatures("offset_x,offset_z,intensity/1000,above_plane_1,raised_4,above_opening_8"))
	return kit.Must(model.New(d, nn.NewBuilder(d, 1).SlicedUNet(6, 3, 2, 4, 4), opts...))
}

var expected = sync.OnceValue(func() *model.Result { return kit.Must(network().Predict(context.Background(), whole())) })

// cut returns the points for which keep holds. It gets their numbers, and their places from the survey's corner.
func cut(keep func(i int, x, y float64) bool) *cloud.Cloud {
	var rows []int
	for i, p := range whole().Points {
		if keep(i, p[0]-east, p[1]-north) {
			rows = append(rows, i)
		}
	}
	return kit.Must(whole().Select(rows))
}

func square(x0, y0, x1, y1 float64) *cloud.Cloud {
	return cut(func(_ int, x, y float64) bool { return x >= x0 && x < x1 && y >= y0 && y < y1 })
}

// files are clouds by their names.
type files map[string]*cloud.Cloud

// grid cuts the survey into n by n tiles, with a buffer around each.
func grid(n int, buffer float64, extension string) files {
	all, step := files{}, side/float64(n)
	for i := range n * n {
		x, y := float64(i/n)*step, float64(i%n)*step
		all[fmt.Sprintf("%d_%d.%s", i/n, i%n, extension)] = square(x-buffer, y-buffer, x+step+buffer, y+step+buffer)
	}
	return all
}

func (f files) write(t *testing.T) (folder string) { return f.writeIn(t.TempDir()) }

func (f files) writeIn(folder string) string {
	for name, c := range f {
		kit.Must(cloud.WriteFile(filepath.Join(folder, name), c))
	}
	return folder
}

func edit(t *testing.T, folder, name string, change func(file []byte) []byte) {
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, change(kit.Must(os.ReadFile(path))), 0o600))
}

var le = binary.LittleEndian

// claim gives a LAS header other bounds.
func claim(x0, y0, x1, y1 float64) func([]byte) []byte {
	return func(file []byte) []byte {
		kit.Must(binary.Encode(file[179:], le, []float64{x1, x0, y1, y0}))
		return file
	}
}

func writtenIn(year uint16) func([]byte) []byte {
	return func(file []byte) []byte {
		kit.Must(binary.Encode(file[90:], le, []uint16{100, year}))
		return file
	}
}

// inSystem puts well-known text before the other records of an uncompressed LAS 1.4 file.
func inSystem(wkt string) func([]byte) []byte {
	return func(file []byte) []byte {
		record := make([]byte, 54)
		copy(record[2:], "LASF_Projection")
		kit.Must(binary.Encode(record[18:], le, []uint16{2112, uint16(len(wkt))}))
		record = append(record, wkt...)
		le.PutUint32(file[96:], le.Uint32(file[96:])+uint32(len(record)))
		le.PutUint32(file[100:], le.Uint32(file[100:])+1)
		return slices.Insert(file, 375, record...)
	}
}

// job runs surveys into one folder. An output has each point's number and its row.
type job struct {
	t       *testing.T
	model   *model.Model
	in, out string
	options survey.Options
	work    survey.Work
}

func newJob(t *testing.T, in string) *job {
	out := t.TempDir()
	return &job{t: t, model: network(), in: in, out: out, options: survey.Options{Records: filepath.Join(out, ".survey"), Shared: true, Trust: true}}
}

func (j *job) plan() (*survey.Survey, survey.Work, []string, error) {
	s := kit.Must(survey.Open(j.t.Context(), []string{j.in}, j.options))
	notes, err := s.Plan(j.t.Context(), j.model)
	list, w := s.List(), j.work
	output := func(i int) string { return filepath.Join(j.out, filepath.Base(list[i].Name)+".rows") }
	w.Model, w.Outputs = j.model, func(i int) []string { return []string{output(i)} }
	w.Write = func(i int, result *model.TiledResult) error {
		return store.Files{}.Write(j.t.Context(), output(i), func(to io.Writer) error {
			return result.Each(func(part *cloud.Cloud, r *model.Result) (err error) {
				ids := kit.Must(part.Attribute("id"))
				for k := 0; k < len(part.Points) && err == nil; k++ {
					_, err = to.Write(hostmem.As[byte](append([]float32{float32(ids.At(k))}, r.Row(k)...)))
				}
				return err
			})
		})
	}
	return s, w, notes, err
}

// run does one of n shards, and returns the names of the files in each state.
func (j *job) run(shard, n int) (states map[survey.State][]string, errs map[string]error) {
	s, w, _, err := j.plan()
	require.NoError(j.t, err)
	w.Files = kit.Must(s.Shard(shard, n))
	return byState(s, kit.Must(s.Run(j.t.Context(), w)))
}

func (j *job) status() (states map[survey.State][]string, errs map[string]error) {
	s, w, _, err := j.plan()
	require.NoError(j.t, err)
	return byState(s, kit.Must(s.Status(j.t.Context(), w)))
}

func byState(s *survey.Survey, outcomes []survey.Outcome) (states map[survey.State][]string, errs map[string]error) {
	states, errs = map[survey.State][]string{}, map[string]error{}
	for _, o := range outcomes {
		name := filepath.Base(s.List()[o.File].Name)
		states[o.State], errs[name] = append(states[o.State], name), o.Err
	}
	return states, errs
}

// differing counts the points in the outputs, and those whose bits are not the ones wanted for their numbers.
func (j *job) differing(want func(id int) []float32) (points, wrong int) {
	for _, path := range kit.Must(filepath.Glob(filepath.Join(j.out, "*.rows"))) {
		for record := range slices.Chunk(hostmem.As[float32](kit.Must(os.ReadFile(path))), 4) {
			if points++; !slices.Equal(record[1:], want(int(record[0]))) {
				wrong++
			}
		}
	}
	return points, wrong
}

func (j *job) requireAsWhole(f files) {
	j.t.Helper()
	total := 0
	for _, c := range f {
		total += len(c.Points)
	}
	points, wrong := j.differing(expected().Row)
	require.Equal(j.t, []int{total, 0}, []int{points, wrong})
}

// counting is a store that counts the bytes that are read of each cloud, and the listings.
type counting struct {
	store.Files
	mu       sync.Mutex
	bytes    map[string]int64
	listings int
}

type countedFile struct {
	store.File
	in *counting
}

func (c *counting) Open(ctx context.Context, name string) (store.File, error) {
	f, err := c.Files.Open(ctx, name)
	if err != nil || cloud.FormatOf(name) == "" {
		return f, err
	}
	return countedFile{f, c}, nil
}

func (c *counting) List(ctx context.Context, folder string) ([]store.Info, error) {
	if !strings.Contains(folder, ".survey") {
		c.listings++
	}
	return c.Files.List(ctx, folder)
}

func (f countedFile) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.File.ReadAt(p, at)
	f.in.mu.Lock()
	defer f.in.mu.Unlock()
	f.in.bytes[f.Info().Name] += int64(n)
	return n, err
}
