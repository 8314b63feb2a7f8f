package picture

import (
	"image/color"
	"math"
	"slices"
	"strings"
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), math.MaxUint8}
}

var paper, panel, ink, faint = rgb(0xffffff), rgb(0xf3f4f6), rgb(0x1f2933), rgb(0x66707a)

// familiar gives a class the colour of the first word that its name has.
var familiar = []struct {
	words  string
	colour color.RGBA
}{
	{"low_vegetation grass", rgb(0xb5d66b)}, {"medium_vegetation shrub", rgb(0x7bbf5a)}, {"vegetation tree trees", rgb(0x3f9b57)},
	{"ground terrain", rgb(0xd9c39a)}, {"building buildings roof", rgb(0xe0603f)}, {"water", rgb(0x4a9bd8)},
	{"road", rgb(0x8b8f9c)}, {"car vehicle", rgb(0x3f6fd1)}, {"other unclassified unlabeled unlabelled", rgb(0x8f86c9)},
	{"right", rgb(0x4a525c)},
}

// distinct is for the other classes. Neighbours differ in lightness as well as in hue.
var distinct = []uint32{0x3b7dd8, 0xf2a03d, 0x2f9e7a, 0xd1495b, 0x8e6bc4, 0xe6cf4f, 0x56c1dd, 0xa9714b, 0xee8fc0, 0x86b83f, 0x31507d, 0x9aa3ad}

// paletteFor goes by code, so that a class has one colour in every picture of a model's output.
func paletteFor(codes []int, names map[int]string) map[int]color.RGBA {
	colours, taken := map[int]color.RGBA{}, map[color.RGBA]bool{}
	for _, code := range slices.Sorted(slices.Values(codes)) {
		name := "_" + strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(names[code])) + "_"
		c := byNumber(code)
		for _, f := range familiar {
			if !taken[f.colour] && slices.ContainsFunc(strings.Fields(f.words), func(word string) bool { return strings.Contains(name, "_"+word+"_") }) {
				c = f.colour
				break
			}
		}
		colours[code], taken[c] = c, true
	}
	return colours
}

func byNumber(code int) color.RGBA {
	if code >= 0 && code < len(distinct) {
		return rgb(distinct[code])
	}
	const goldenAngle = 2.399963229728653
	sin, cos := math.Sincos(float64(code) * goldenAngle)
	r, g, b := color.YCbCrToRGB(uint8(105+35*(max(code, -code)%3)), uint8(128+55*cos), uint8(128+55*sin))
	return color.RGBA{r, g, b, math.MaxUint8}
}
