package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
)

// cloudInfo is what info prints for a cloud. Its keys are kept for good.
type cloudInfo struct {
	Format           cloud.Format             `json:"format"`
	Detail           string                   `json:"detail"`
	CoordinateSystem string                   `json:"coordinate_system,omitempty"`
	Units            cloud.Units              `json:"units,omitzero"`
	Points           int64                    `json:"points"`
	Finite           int64                    `json:"finite"`
	Min              []float64                `json:"min"`
	Max              []float64                `json:"max"`
	Mean             []float64                `json:"mean"`
	Attributes       map[string]attributeInfo `json:"attributes"`
	Notes            []string                 `json:"notes,omitempty"`
}

// attributeInfo has nulls if no value is finite.
type attributeInfo struct {
	Type string   `json:"type"`
	Min  *float64 `json:"min"`
	Max  *float64 `json:"max"`
	Mean *float64 `json:"mean"`
}

func (f *infoFlags) describeCloud(cmd *cobra.Command, path string) error {
	r, err := cloud.Open(path, f.options(cmd, f.threads)...)
	if err != nil {
		return failed(err)
	}
	defer r.Close()
	s, err := r.Summarize(cmd.Context())
	if err != nil {
		return failed(err)
	}
	source := r.Source()
	for i, text := range source.Notes {
		source.Notes[i] = translate(text)
	}
	if f.json {
		return printJSON(cmd, newCloudInfo(source, s))
	}
	return printTable(cmd, func(w io.Writer) { writeSummary(w, source, s) })
}

func newCloudInfo(source cloud.Source, s *cloud.Summary) cloudInfo {
	info := cloudInfo{
		Format: source.Format, Detail: source.Detail, CoordinateSystem: source.CoordinateSystem, Units: source.Units, Notes: source.Notes,
		Points: s.Points, Finite: s.Coordinates[0].Count, Attributes: map[string]attributeInfo{},
	}
	for _, c := range s.Coordinates {
		if c.Count > 0 {
			info.Min, info.Max, info.Mean = append(info.Min, c.Min), append(info.Max, c.Max), append(info.Mean, c.Mean)
		}
	}
	for _, a := range s.Attributes {
		if info.Attributes[a.Name] = (attributeInfo{Type: a.Type}); a.Count > 0 {
			info.Attributes[a.Name] = attributeInfo{a.Type, &a.Min, &a.Max, &a.Mean}
		}
	}
	return info
}

func writeSummary(w io.Writer, source cloud.Source, s *cloud.Summary) {
	fmt.Fprintf(w, "format\t%s: %s\npoints\t%d", source.Format, printable(source.Detail), s.Points)
	if lost := s.Points - s.Coordinates[0].Count; lost > 0 {
		fmt.Fprintf(w, ", of which %d are not finite", lost)
	}
	if source.CoordinateSystem != "" {
		fmt.Fprintf(w, "\nsystem\t%s", printable(source.CoordinateSystem))
	}
	if u := source.Units; u.XY != 0 {
		fmt.Fprintf(w, "\nunits\t%v, with heights in %v", u.XY, cmp.Or(u.Z, u.XY))
	}
	for _, text := range source.Notes {
		fmt.Fprintf(w, "\nnote\t%s", printable(text))
	}
	fmt.Fprintln(w, "\n\nname\ttype\tmin\tmax\tmean")
	for _, c := range append(s.Coordinates[:], s.Attributes...) {
		fmt.Fprintf(w, "%s\t%s", printable(c.Name), c.Type)
		for _, v := range []float64{c.Min, c.Max, c.Mean} {
			text, digits := "-", 10
			if c.Type == "float32" {
				digits = 7
			}
			if c.Count > 0 {
				text = strconv.FormatFloat(v, 'g', digits, 64)
			}
			fmt.Fprintf(w, "\t%s", text)
		}
		fmt.Fprintln(w)
	}
}
