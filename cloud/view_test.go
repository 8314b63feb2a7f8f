package cloud_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/cloud"
	kit "github.com/golattice/go-lattice/internal/testkit"
)

func TestShapeViewpointAndUnitsSurviveEveryFormatThatHasAHeader(t *testing.T) {
	t.Parallel()
	const frame = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n" +
		"WIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 0 1 0 0\nPOINTS 2\nDATA ascii\n1 2 3\n4 5 6\n"
	units := cloud.Units{XY: cloud.Metre, Z: cloud.USFoot}
	c := kit.Must(cloud.Read(strings.NewReader(frame), cloud.WithUnits(units)))
	var file bytes.Buffer
	for _, format := range []cloud.Format{cloud.LAS, cloud.LAS, cloud.LAZ, cloud.PLY, cloud.PCD} {
		file.Reset()
		assert.Empty(t, kit.Must(cloud.Write(&file, c, format)))
		c = kit.Must(cloud.Read(bytes.NewReader(file.Bytes())))
		assert.Equal(t, units, kit.Must(c.Units()), format)
	}
	assert.Contains(t, file.String(), "WIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 0 1 0 0\n")
	for _, format := range []cloud.Format{cloud.Text, cloud.NPY} {
		assert.Contains(t, kit.Must(cloud.Write(&file, c, format)), "the file cannot say that its units are m,us-ft; read it with cloud.WithUnits")
	}
}
