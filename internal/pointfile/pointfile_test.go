package pointfile

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommonNames(t *testing.T) {
	t.Parallel()
	for own, want := range map[string]string{
		"scalar_Intensity,ReturnNumber,Number Of Returns,GpsTime": "intensity,return_number,number_of_returns,gps_time",
		"R,G,B,nx,Intensity (dB)":                                 "red,green,blue,normal_x,intensity",
		"r,theta,My Value":                                        "r,theta,my_value",
		"label,classification,i,Intensity":                        "label,classification,i,intensity",
		"a,A,a_1,x,,":                                             "a,a_1,a_1_1,x_1,unnamed,unnamed_1",
	} {
		var attributes []Declaration
		for name := range strings.SplitSeq(own, ",") {
			attributes = append(attributes, Declaration{Name: name})
		}
		assert.Equal(t, want, strings.Join(CommonNames(attributes), ","))
	}
	xyz, missing := FindCoordinates([]string{"Height", "Northing [m]", "Easting [m]", "Z"})
	assert.Equal(t, [3]int{2, 1, 3}, xyz)
	assert.Empty(t, missing)
}

func TestUnnamedColumns(t *testing.T) {
	t.Parallel()
	for want, rest := range map[string][]float64{
		"intensity":                                 {0.5},
		"red,green,blue":                            {1, 200, 0},
		"column4,column5,column6":                   {0.1, 0.2, 0.3},
		"intensity,red,green,blue":                  {-1035, 97, 59, 38},
		"red,green,blue,column7":                    {97, 59, 38, 2},
		"normal_x,normal_y,normal_z,red,green,blue": {0.6, 0, -0.8, 1, 2, 3},
	} {
		names, note := UnnamedColumns(3+len(rest), func(_, column int) float64 { return rest[column-3] }, 1)
		assert.Equal(t, "x,y,z,"+want, strings.Join(names, ","))
		assert.Contains(t, note, want)
	}
}

func TestAColumnTakesOnlyWhatFitsItsType(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		typ       Type
		fits, not []string
	}{
		{Uint8, []string{"0", "255", "3.0", "+7"}, []string{"256", "-1", "1.5", "nan", "", "0x10", "1_0"}},
		{Int64, []string{"-9223372036854775808", "9223372036854775807"}, []string{"9223372036854775808", "inf"}},
		{Uint64, []string{"18446744073709551615"}, []string{"18446744073709551616"}},
		{Float32, []string{"1e38", "-nan", "Inf"}, []string{"1e39", "0x1p3", "1,5", "1_0"}},
	} {
		column := c.typ.NewColumn(0)
		column.resize(1)
		for _, text := range c.fits {
			assert.True(t, column.Parse(0, []byte(text)), text)
		}
		for _, text := range c.not {
			assert.False(t, column.Parse(0, []byte(text)), text)
		}
	}
	assert.Equal(t, "18446744073709551615", string(ColumnOf([]uint64{math.MaxUint64}).AppendText(nil, 0)))
	assert.Equal(t, "0.1", string(ColumnOf([]float32{0.1}).AppendText(nil, 0)))
}
