package pointfile

import (
	"fmt"
	"io"
)

// Batches is a cloud in at least one part. All have the same attributes, and every call of Each gives the same points.
type Batches interface {
	Each(visit func(*Batch) error) error
}

// Each makes a batch a cloud of one part.
func (b *Batch) Each(visit func(*Batch) error) error { return visit(b) }

// Encoding is a file, with the records of one batch in it.
type Encoding struct {
	Head     []byte
	Records  func(io.Writer) error
	Tail     [][]byte
	Warnings []string
}

// An Encoder lays out a file. All that it decides from values, it must learn through whole.
type Encoder func(b *Batch, whole *Whole) (Encoding, error)

// Write goes through the cloud until the encoder has learnt what it asks about it, usually once, and
// then again to write it. So the file does not depend on how the cloud was cut.
func Write(w io.Writer, cloud Batches, encode Encoder) (warnings []string, err error) {
	e, err := Settle(cloud, encode)
	if err != nil {
		return nil, err
	}
	return e.Warnings, e.Write(w)
}

// Settle is the first half of [Write]. It returns what the encoder gave last, but with the records of every batch.
func Settle(cloud Batches, encode Encoder) (Encoding, error) {
	var last Encoding
	var errLast error
	whole := &Whole{}
	for sure := false; !sure; sure = whole.endPass() {
		if err := cloud.Each(func(b *Batch) error {
			whole.begin(b)
			last, errLast = encode(b, whole) // an error counts only once its grounds are sure
			return nil
		}); err != nil {
			return Encoding{}, err
		}
		if whole.passes++; whole.passes > mostPasses {
			return Encoding{}, errChanged
		}
	}
	if !whole.onePart {
		last.Records = func(w io.Writer) error { return writeRecords(w, cloud, whole, encode) }
	}
	return last, errLast
}

// Write writes the file.
func (e Encoding) Write(w io.Writer) error {
	if _, err := w.Write(e.Head); err != nil {
		return err
	}
	err := e.Records(w)
	for i := 0; err == nil && i < len(e.Tail); i++ {
		_, err = w.Write(e.Tail[i])
	}
	return err
}

// mostPasses is far more than any encoder's questions depend on each other.
const mostPasses = 64

var errChanged = fmt.Errorf("%w: the cloud changed while it was being written", ErrCorrupt)

func writeRecords(w io.Writer, cloud Batches, whole *Whole, encode Encoder) error {
	count := whole.Count()
	err := cloud.Each(func(b *Batch) error {
		whole.begin(b)
		e, err := encode(b, whole)
		if err != nil {
			return err
		}
		return e.Records(w)
	})
	if err == nil && whole.end != count {
		return errChanged
	}
	return err
}
