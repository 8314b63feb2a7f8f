package main

import (
	"io"

	"github.com/golattice/go-lattice/cloud"
)

func (r *cloudRun) write() (err error) {
	switch out := r.files.out; {
	case cloud.FormatOf(r.files.extension) == cloud.NPY:
		for i, path := range append([]string{out}, r.files.others...) {
			rows := func(w io.Writer) error { return r.result.WriteNPY(r.cmd.Context(), w, i) }
			if err := writeFile(r.cmd, path, rows); err != nil {
				return err
			}
		}
	case out != "":
		_, err = r.writeFlags.write(r.cmd, out, r.files.extension, r.result.Classified())
	}
	if err == nil && r.whole != nil {
		err = r.whole.add(r.number, r.classes())
	}
	if err != nil || r.files.picture == "" {
		return err
	}
	return r.draw()
}
