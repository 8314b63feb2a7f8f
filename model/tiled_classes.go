package model

import (
	"io"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/spool"
)

// keptVerdicts saves going through the rows for each of a writer's passes.
type keptVerdicts struct {
	spool.Stream          // those of each chunk in turn
	whole        verdicts // instead, for a cloud in memory
	complete     bool
	wide         bool
}

// Classified is [Model.Classified] in chunks, for cloud.WriteChunks. They can be read until Close.
func (t *TiledResult) Classified() cloud.Chunks {
	return func(visit func(*cloud.Cloud) error) error {
		if err := t.model.checkCodes(t.Source); err != nil {
			return err
		}
		// All chunks need one type, and a point may keep a large code. Those of LAS are bytes.
		if !t.verdicts.complete && !channels.IsLAS(t.Source.Format) {
			if err := t.eachVerdict(func(*cloud.Cloud, verdicts) error { return nil }); err != nil {
				return err
			}
		}
		return t.eachVerdict(func(c *cloud.Cloud, v verdicts) error {
			return t.model.withVerdicts(c, v, t.verdicts.wide).Chunks()(visit)
		})
	}
}

func (t *TiledResult) eachVerdict(visit func(*cloud.Cloud, verdicts) error) error {
	switch {
	case t.closed:
		return errClosedResult
	case !t.verdicts.complete:
		return t.keepVerdicts(visit)
	case t.rows != nil:
		return visit(t.Whole, t.verdicts.whole)
	}
	return t.replayVerdicts(visit)
}

func (t *TiledResult) keepVerdicts(visit func(*cloud.Cloud, verdicts) error) error {
	kept := &t.verdicts
	kept.Free() // an earlier pass may have stopped midway
	err := t.Each(func(c *cloud.Cloud, r *Result) error {
		v := t.model.verdictsOn(c, r)
		kept.wide = kept.wide || v.wide()
		if t.rows != nil {
			kept.whole = v
			return visit(c, v)
		}
		for _, column := range v.columns() {
			if _, err := kept.Write(column); err != nil {
				return err
			}
		}
		return visit(c, v)
	})
	kept.complete = err == nil
	return err
}

func (t *TiledResult) replayVerdicts(visit func(*cloud.Cloud, verdicts) error) error {
	from, left := t.verdicts.Reader(), t.Points
	err := t.chunks(func(c *cloud.Cloud) error {
		if left -= len(c.Points); left < 0 {
			return errChanged
		}
		v := t.model.newVerdicts(len(c.Points))
		for _, column := range v.columns() {
			if _, err := io.ReadFull(from, column); err != nil {
				return err
			}
		}
		return visit(c, v)
	})
	if err == nil && left != 0 {
		return errChanged
	}
	return err
}

func (v verdicts) columns() [2][]byte {
	return [2][]byte{hostmem.As[byte](v.codes), hostmem.As[byte](v.confidences)}
}
