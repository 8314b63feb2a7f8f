package main

import (
	"image/color"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

var blue, orange = color.RGBA{0x3b, 0x7d, 0xd8, 0xff}, color.RGBA{0xe0, 0x60, 0x3f, 0xff}

// writePlots writes a PNG with plots of one height, one under the other.
func writePlots(cmd *cobra.Command, path string, height vg.Length, plots ...*plot.Plot) error {
	grid := slices.Collect(slices.Chunk(plots, 1))
	img := vgimg.NewWith(vgimg.UseWH(8*vg.Inch, vg.Length(len(plots))*height), vgimg.UseDPI(130))
	for i, row := range plot.Align(grid, draw.Tiles{Rows: len(plots), Cols: 1, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 16, PadY: 12}, draw.New(img)) {
		plots[i].Draw(row[0])
	}
	return writeFile(cmd, path, func(w io.Writer) error {
		_, err := vgimg.PngCanvas{Canvas: img}.WriteTo(w)
		return err
	})
}
