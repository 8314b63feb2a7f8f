package main

import (
	"image/color"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/golattice/go-lattice/train/segment"
)

type curve struct {
	name   string
	colour color.RGBA
	points plotter.XYs
}

// writeCurves plots the loss, and under it the scores if there are any.
func writeCurves(cmd *cobra.Command, path string, h *segment.History) error {
	each, mean := curve{"each step", color.RGBA{0xc5, 0xd8, 0xf3, 0xff}, nil}, curve{"mean of 50", blue, nil}
	for i := 0; i < len(h.Losses); i += 1 + len(h.Losses)/4000 {
		each.points = append(each.points, plotter.XY{X: float64(i + 1), Y: float64(h.Losses[i])})
		mean.points = append(mean.points, plotter.XY{X: float64(i + 1), Y: recentLoss(&segment.History{Losses: h.Losses[:i+1]})})
	}
	accuracy, iou := curve{"accuracy", blue, nil}, curve{"mean IoU", orange, nil}
	for _, v := range h.Validations {
		accuracy.points = append(accuracy.points, plotter.XY{X: float64(v.Step), Y: v.Accuracy})
		iou.points = append(iou.points, plotter.XY{X: float64(v.Step), Y: v.MeanIoU})
	}
	var plots []*plot.Plot
	for i, curves := range [][]curve{{each, mean}, {accuracy, iou}}[:1+min(len(h.Validations), 1)] {
		p := plot.New()
		p.Title.Text, p.X.Label.Text, p.X.Min, p.Legend.Top = []string{"Training loss", "Validation"}[i], "step", 0, i == 0
		p.Legend.Padding = 4
		p.Add(plotter.NewGrid())
		for _, c := range curves {
			line, err := plotter.NewLine(c.points)
			if err != nil {
				return err
			}
			line.Color, line.Width = c.colour, 1.5
			p.Add(line)
			p.Legend.Add(c.name, line)
		}
		plots = append(plots, p)
	}
	return writePlots(cmd, path, 3.2*vg.Inch, plots...)
}
