package cloud_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/bench/simulate"
	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

var writable = []cloud.Format{cloud.LAS, cloud.LAZ, cloud.PLY, cloud.PCD, cloud.Text, cloud.NPY}

func encode(c *cloud.Cloud, format cloud.Format) []byte {
	var file bytes.Buffer
	kit.Must(cloud.Write(&file, c, format))
	return file.Bytes()
}

func values(a cloud.Attribute) []float64 {
	all := make([]float64, a.Len())
	for i := range all {
		all[i] = a.At(i)
	}
	return all
}

// tile has survey coordinates in millimetres, as a real one does.
func tile(side float64) *cloud.Cloud {
	c := kit.Must(simulate.Survey(simulate.SurveyOptions{Width: side, Length: side, Origin: [3]float64{770000, 6277000, 30}}))
	for i, p := range c.Points {
		for axis, v := range p {
			c.Points[i][axis] = math.Round(v*1000) / 1000
		}
	}
	return c
}

func TestEveryFormatIsRecognizedAndGivesBackWhatWasWritten(t *testing.T) {
	t.Parallel()
	want := tile(10)
	n, r := len(want.Points), kit.Seeded(1)
	want = want.With(cloud.NewAttribute("height_above_ground", r.Floats(n))).With(cloud.NewAttribute("offset", slices.Repeat([]int16{-300}, n)))
	for _, format := range writable {
		data := encode(want, format)
		got := kit.Must(cloud.ReadFile(file(t, "misnamed.bin", data)))
		require.Equal(t, format, got.Source.Format)
		require.Len(t, got.Points, n)
		for i, p := range want.Points {
			require.InDeltaSlice(t, p[:], got.Points[i][:], map[bool]float64{true: 1e-8}[format == cloud.LAS || format == cloud.LAZ], format)
		}
		for _, a := range want.Attributes {
			back := kit.Must(got.Attribute(a.Name()))
			require.Equal(t, n, back.Len())
			require.InDeltaSlice(t, values(a), values(back), map[bool]float64{true: 1e-7}[format == cloud.Text], format)
			if format != cloud.Text {
				assert.Equal(t, a.Type(), back.Type(), format)
			}
		}

		stream := kit.Must(cloud.NewReader(struct{ io.Reader }{bytes.NewReader(data)}))
		for points := range slices.Chunk(got.Points, 300) {
			assert.Equal(t, points, kit.Must(stream.Next(300)).Points)
		}
		assert.Equal(t, io.EOF, kit.Err(stream.Next(300)))
		stream.Close()

		assert.Empty(t, kit.Must(cloud.Read(bytes.NewReader(encode(&cloud.Cloud{}, format)))).Points, format)
		if format != cloud.Text {
			const lost = 29 // more than the chunk table, which LAZ can do without
			located, _ := errors.AsType[*cloud.FileError](kit.Err(cloud.Read(bytes.NewReader(data[:len(data)-lost]))))
			assert.ErrorIs(t, located, cloud.ErrCorrupt, format)
		}
	}
}

func TestNamesStayTextInEveryHeader(t *testing.T) {
	t.Parallel()
	c := &cloud.Cloud{Points: [][3]float64{{1, 2, 3}}}
	for i, name := range []string{"=1+1", "a b", "end_header\nply", `"q",'r'`, "-é€", "rgb", "\\"} {
		c = c.With(cloud.NewAttribute(name, []float32{float32(100 + i)}))
	}
	for _, format := range writable {
		got := kit.Must(cloud.Read(bytes.NewReader(encode(c, format))))
		assert.Equal(t, c.Points, got.Points)
		for i, a := range got.Attributes[len(got.Attributes)-len(c.Attributes):] {
			assert.InDelta(t, 100+i, a.At(0), 0, format)
		}
	}
}

func TestAHeaderInAnyScriptIsText(t *testing.T) {
	t.Parallel()
	c := (&cloud.Cloud{}).With(cloud.NewAttribute("反射強度と点の分類コード", []uint8{}))
	assert.Equal(t, c.Attributes[0].Name(), kit.Must(cloud.Read(bytes.NewReader(encode(c, cloud.Text)))).Attributes[0].Name())
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	path := file(t, "a.las", []byte("old"))
	c := &cloud.Cloud{Points: [][3]float64{{math.NaN(), 0, 0}, {1, 2, 3}}, Attributes: []cloud.Attribute{cloud.NewAttribute("intensity", []uint16{5, 6})}}
	require.ErrorContains(t, kit.Err(cloud.WriteFile(path, c)), "Cloud.Finite")
	require.ErrorContains(t, kit.Err(cloud.WriteFile(path, c.With(cloud.NewAttribute("x", []int8{1, 2})))), "a name of its own")
	require.ErrorContains(t, kit.Err(cloud.WriteFile(path, c.With(cloud.NewAttribute("short", []int8{1})))), "1 values for 2 points")
	require.ErrorContains(t, kit.Err(cloud.WriteFile(path+".laz", c)), "Cloud.Finite")
	require.ErrorContains(t, kit.Err(cloud.WriteFile(path+".e57", c)), "must end in .las, .laz")
	assert.Equal(t, []byte("old"), kit.Must(os.ReadFile(path)))
	assert.Len(t, kit.Must(os.ReadDir(filepath.Dir(path))), 1)

	kit.Must(cloud.WriteFile(path, kit.Must(c.Finite())))
	assert.Equal(t, []float64{6}, values(kit.Must(kit.Must(cloud.ReadFile(path)).Attribute("intensity"))))
}

func TestASummaryCountsOnlyFiniteValuesAndCannotOverflow(t *testing.T) {
	t.Parallel()
	nan, huge := math.NaN(), math.MaxFloat64
	data := encode(&cloud.Cloud{
		Points:     [][3]float64{{1, 2, 3}, {nan, 9, 9}, {3, -2, 4}},
		Attributes: []cloud.Attribute{cloud.NewAttribute("a", []float64{huge, huge, math.Inf(1)}), cloud.NewAttribute("b", []float64{nan, nan, nan})},
	}, cloud.PLY)
	s := kit.Must(kit.Must(cloud.NewReader(bytes.NewReader(data))).Summarize(t.Context()))
	assert.Equal(t, int64(3), s.Points)
	assert.Equal(t, cloud.Statistics{Name: "y", Type: "float64", Count: 2, Min: -2, Max: 2}, s.Coordinates[1])
	assert.Equal(t, []cloud.Statistics{{Name: "a", Type: "float64", Count: 2, Min: huge, Max: huge, Mean: huge}, {Name: "b", Type: "float64"}}, s.Attributes)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, kit.Err(kit.Must(cloud.NewReader(bytes.NewReader(data))).Summarize(cancelled)), context.Canceled)
}

func FuzzRead(f *testing.F) {
	for _, format := range writable {
		f.Add(encode(tile(0.5), format))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := cloud.Read(bytes.NewReader(data))
		for i := 0; err == nil && i < len(writable); i++ {
			var file bytes.Buffer
			if _, err := cloud.Write(&file, c, writable[i]); err != nil {
				require.ErrorIs(t, err, cloud.ErrUnsupported)
				continue
			}
			back, err := cloud.Read(&file)
			require.NoError(t, err, writable[i])
			require.Len(t, back.Points, len(c.Points))
		}
	})
}
