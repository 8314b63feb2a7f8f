package ros

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
)

func sample() []byte {
	fields := []cloud.PointField{{Name: "x", Datatype: 1, Count: 1}, {Name: "y", Datatype: 1}, {Name: "z", Datatype: 1}}
	m := cloud.PointCloud2{Fields: fields, Width: 3, Height: 1, PointStep: 1, RowStep: 3, Data: []byte{1, 2, 3}}
	return EncodePointCloud2(Header{Stamp: 5, FrameID: "a"}, m, true)
}

func TestAMessageMayBePaddedButNotCutOrLonger(t *testing.T) {
	decode := func(data []byte) error {
		_, _, err := DecodePointCloud2(CDR, data)
		return err
	}
	whole := sample() // it needs no padding
	for size := range whole {
		require.ErrorIs(t, decode(whole[:size]), cloud.ErrCorrupt, size)
	}
	require.NoError(t, decode(slices.Concat(whole, []byte{9, 9, 9})))
	require.NoError(t, decode(slices.Concat(whole, make([]byte, 16))))
	require.ErrorIs(t, decode(slices.Concat(whole, []byte{9, 9, 9, 9})), cloud.ErrCorrupt)
}

func TestASchemaDefinesEveryTypeThatItUses(t *testing.T) {
	assert.Contains(t, Schema(DetectionsType), "=\nMSG: geometry_msgs/Quaternion\nfloat64 x\n")
	for _, name := range []string{PointCloud2Type, DetectionsType, MarkersType} {
		text := Schema(name)
		used := regexp.MustCompile(`(?m)^\w+/\w+`).FindAllString(text, -1)
		require.NotEmpty(t, used)
		for _, other := range used {
			assert.Equal(t, 1, strings.Count(text, "MSG: "+other+"\n"), other)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample(), true)
	f.Add(make([]byte, 42), false)
	f.Fuzz(func(t *testing.T, data []byte, cdr bool) {
		encoding := map[bool]string{true: CDR, false: ROS1}[cdr]
		transforms := 0
		_ = DecodeTFMessage(encoding, data, func(Transform) { transforms++ })
		require.LessOrEqual(t, transforms*7*8, len(data))
		if _, m, err := DecodePointCloud2(encoding, data); err == nil {
			if c, err := cloud.FromPointCloud2(m); err == nil {
				require.LessOrEqual(t, len(c.Points), len(data))
			}
		}
	})
}
