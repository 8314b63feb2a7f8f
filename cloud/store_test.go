package cloud_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/internal/testkit/s3kit"
)

func TestAHeaderIsReadByRange(t *testing.T) {
	t.Parallel()
	server, town := s3kit.New(t), kit.Testdata("clouds/town.las")
	s := server.Store()
	for name, mostGets := range map[string]int{"town.las": 1, "town.laz": 2} { // LAZ has its table of chunks at the end
		kit.Must(cloud.WriteTo(t.Context(), s, s3kit.Root+"/"+name, cloud.ReadChunks(town)))
		assert.Equal(t, s3kit.Traffic{Puts: 1}, server.Traffic())

		r := kit.Must(cloud.Open(s3kit.Root+"/"+name, cloud.WithStore(s)))
		assert.Equal(t, int64(38559), r.Len())
		r.Close()
		header := server.Traffic()
		assert.LessOrEqual(t, header.Gets, mostGets)
		assert.Less(t, header.Bytes, int64(17<<10))

		c := kit.Must(cloud.ReadFile(s3kit.Root+"/"+name, cloud.WithStore(s)))
		assert.Equal(t, kit.Must(cloud.ReadFile(town)).Points, c.Points)
		assert.Equal(t, int64(len(server.Get(name))), server.Traffic().Bytes)
	}
}

func TestSideFilesAreInTheStoreToo(t *testing.T) {
	t.Parallel()
	server, at, scan := s3kit.New(t), waveformSurvey(t), kit.Testdata("clouds/street_2k.bin")
	s := server.Store()
	server.Put("00/velodyne/a.bin", kit.Must(os.ReadFile(scan)))
	server.Put("00/labels/a.label", kit.Must(os.ReadFile(kit.Testdata("clouds/street_2k.label"))))
	stored := s3kit.Root + "/00/velodyne/a.bin"
	assert.Equal(t, kit.Must(cloud.ReadFile(scan)).Attributes, kit.Must(cloud.ReadFile(stored, cloud.WithStore(s))).Attributes)
	before := kit.Must(cloud.Digest(stored, cloud.WithStore(s)))
	server.Put("00/labels/a.label", make([]byte, len(server.Get("00/labels/a.label"))))
	assert.NotEqual(t, before, kit.Must(cloud.Digest(stored, cloud.WithStore(s))))

	kit.Must(cloud.WriteTo(t.Context(), s, s3kit.Root+"/up.las", cloud.ReadChunks(at("in.las"))))
	assert.Equal(t, "waves", string(server.Get("up.wdp")))
	kit.Must(cloud.WriteChunks(t.Context(), at("down.las"), cloud.ReadChunks(s3kit.Root+"/up.las", cloud.WithStore(s))))
	assert.Equal(t, "waves", string(kit.Must(os.ReadFile(at("down.wdp")))))
}

func TestAnObjectMustNotChangeBetweenPasses(t *testing.T) {
	t.Parallel()
	server := s3kit.New(t)
	chunks := cloud.ReadChunks(s3kit.Root+"/a.csv", cloud.WithStore(server.Store()))
	assert.Zero(t, server.Traffic())
	server.Put("a.csv", []byte("x,y,z\n1,2,3\n"))
	var written bytes.Buffer
	kit.Must(cloud.WriteStream(t.Context(), &written, chunks, cloud.Text))
	assert.Equal(t, "x,y,z\n1,2,3\n", written.String())
	server.Put("a.csv", []byte("x,y,z\n4,5,6\n"))
	require.ErrorContains(t, kit.Err(chunks.Collect()), "it changed")
}
