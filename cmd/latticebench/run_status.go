package main

import (
	"fmt"
	"io"

	"github.com/golattice/go-lattice/survey"
)

// planReport is what --plan prints. Its keys are kept for good.
type planReport struct {
	Files  int      `json:"files"`
	Points int64    `json:"points"`
	Clouds int      `json:"clouds"`
	Notes  []string `json:"notes"`
}

func (r *runner) printPlan() error {
	report := planReport{len(r.jobs), r.survey.Points(), r.survey.Groups(), []string{}}
	for _, text := range r.notes {
		report.Notes = append(report.Notes, translate(text))
	}
	if r.json {
		return printJSON(r.cmd, report)
	}
	return printTable(r.cmd, func(w io.Writer) {
		fmt.Fprintf(w, "files\t%d, with about %d points\n", report.Files, report.Points)
		for _, text := range report.Notes {
			fmt.Fprintf(w, "decided\t%s\n", printable(text))
		}
	})
}

// statusReport is what --status prints. Its keys are kept for good.
type statusReport struct {
	Done    int           `json:"done"`
	Failed  []failedCloud `json:"failed"`
	Missing []string      `json:"missing"`
}

type failedCloud struct {
	Cloud string `json:"cloud"`
	Error string `json:"error"`
}

func (r *runner) printStatus() (err error) {
	report := statusReport{Failed: []failedCloud{}, Missing: []string{}}
	for _, o := range r.outcomes {
		switch name := r.jobs[o.File].cloud; o.State {
		case survey.Failed:
			report.Failed = append(report.Failed, failedCloud{name, translate(o.Err.Error())})
		case survey.Missing:
			report.Missing = append(report.Missing, name)
		default:
			report.Done++
		}
	}
	if r.json {
		err = printJSON(r.cmd, report)
	} else {
		err = printTable(r.cmd, report.print)
	}
	if err == nil && report.Done < len(r.outcomes) {
		return failed(fmt.Errorf("%d of %d clouds are not done", len(r.outcomes)-report.Done, len(r.outcomes)))
	}
	return err
}

func (s *statusReport) print(w io.Writer) {
	for _, f := range s.Failed {
		fmt.Fprintf(w, "failed\t%s\n", printable(f.Error))
	}
	for _, name := range s.Missing {
		fmt.Fprintf(w, "missing\t%s\n", printable(name))
	}
	fmt.Fprintf(w, "in all\t%d done, %d failed, %d missing\n", s.Done, len(s.Failed), len(s.Missing))
}
