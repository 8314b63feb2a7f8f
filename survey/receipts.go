package survey

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
)

// settingOf is the same while a file has the same neighbours, and none of their bounds has been corrected.
func (r *run) settingOf(file int) string {
	var setting []byte
	for _, p := range r.around(file) {
		_, corrected := r.corrected[p.file]
		setting = fmt.Append(setting, p.file, corrected, " ")
	}
	return string(setting)
}

func (r *run) outputsOf(file int) []string {
	if r.Outputs == nil {
		return nil
	}
	return r.Outputs(file)
}

// digestOf identifies one file. It is empty if there are no outputs to need it.
func (r *run) digestOf(ctx context.Context, file int) (string, error) {
	f := &r.index.Files[file]
	digest, _ := r.digests.LoadOrStore(file, sync.OnceValues(func() (string, error) {
		if len(r.outputsOf(file)) == 0 {
			return "", nil
		}
		digest, err := r.ownDigest(context.WithoutCancel(ctx), file)
		if err != nil || f.Group == noGroup {
			return digest, err
		}
		// A file that has changed may have moved, or may not be what was computed.
		now, err := r.options.Store.Stat(context.WithoutCancel(ctx), f.Name)
		if err == nil && (now.Size != f.Size || now.Version != f.Version) {
			err = fmt.Errorf("%s: %w", f.Name, errChanged)
		}
		return digest, err
	}))
	return digest.(func() (string, error))()
}

var errChanged = errors.New("it has changed since the survey was planned; plan it again")

func (r *run) ownDigest(ctx context.Context, file int) (string, error) {
	if r.Digest != nil {
		return r.Digest(file)
	}
	return cloud.Digest(r.index.Files[file].Name, r.readOptions(ctx)...)
}

// receiptOf covers a file and its neighbours. That of a file with none is the same as if it were alone.
func (r *run) receiptOf(ctx context.Context, file int) (model.Receipt, error) {
	input, err := r.digestOf(ctx, file)
	if err != nil {
		return model.Receipt{}, err
	}
	var others []string
	for _, p := range r.around(file) {
		digest, err := r.digestOf(ctx, p.file)
		if err != nil && (!isFilesFault(err) || errors.Is(err, errChanged)) {
			return model.Receipt{}, err
		}
		if err == nil && digest == "" { // as of standard input, which no receipt can stand for
			input = ""
		}
		if _, corrected := r.corrected[p.file]; p.file != file {
			others = append(others, fmt.Sprint(digest, corrected))
		}
	}
	if whole, ok := r.index.Wholes[r.index.Files[file].Group]; ok && r.Model.Metadata().FromMinimum {
		others = append(others, fmt.Sprint(whole))
	}
	if slices.Sort(others); others != nil && input != "" {
		input = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, input, others)))
	}
	if r.Receipt != nil {
		return r.Receipt(input), nil
	}
	return r.Model.Receipt(input, ""), nil
}

func (r *run) attachReceipts(ctx context.Context, file int) error {
	for _, name := range r.outputsOf(file) {
		receipt, err := r.receiptOf(ctx, file)
		if err == nil {
			err = receipt.AttachIn(ctx, r.options.Store, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check reports whether a file has any output, and whether all are right.
func (r *run) check(ctx context.Context, file int) (written, right bool, _ error) {
	for _, name := range r.outputsOf(file) {
		_, err := r.options.Store.Stat(ctx, name) // this saves reading the inputs
		if errors.Is(err, fs.ErrNotExist) {
			return written, false, nil
		}
		if written = true; err != nil {
			return true, false, err
		}
		receipt, err := r.receiptOf(ctx, file)
		if err != nil && isFilesFault(err) {
			return true, false, nil // the work meets that error again
		}
		if err == nil {
			right, err = receipt.CheckIn(ctx, r.options.Store, name)
		}
		if !right {
			return true, false, err
		}
	}
	return written, right, nil
}

// Status says of each file of the work whether it is [Done], has [Failed] in a run with shared records, or
// is [Missing]. It goes by the receipts, as SkipDone does, and runs nothing.
func (s *Survey) Status(ctx context.Context, w Work) ([]Outcome, error) {
	r, err := s.newRun(w)
	if err != nil {
		return nil, err
	}
	if _, err := s.takeCorrections(ctx); err != nil {
		return nil, err
	}
	failures, err := s.loadNotes(ctx, failedFolder, func(int) bool { return false })
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(r.Files))
	return outcomes, each(ctx, len(outcomes), requests, func(k int) error {
		i := r.Files[k]
		_, right, err := r.check(ctx, i)
		switch failure, failed := failures[i]; {
		case right:
			outcomes[k] = Outcome{File: i, State: Done}
		case err != nil && isFilesFault(err):
			outcomes[k], err = Outcome{i, Failed, err}, nil
		case failed:
			outcomes[k] = Outcome{i, Failed, errors.New(failure.Error)}
		default:
			outcomes[k] = Outcome{File: i, State: Missing}
		}
		return err
	})
}
