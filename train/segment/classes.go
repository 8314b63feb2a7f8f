package segment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
)

const maxClasses = 256

var errManyLabels = fault.New(fault.ErrRange, "the clouds have more than %d different labels: name the classes", maxClasses)

// ParseClasses reads a list such as "other=*:1,ground=2,vegetation=3+4+5". Each entry has a name,
// the label codes that count as it, and after a colon the code that it is written as, which is
// otherwise its last. One class can have "*" for every code that no other lists; without that,
// those are ignored.
func ParseClasses(list string) ([]artifact.Class, error) {
	var classes []artifact.Class
	for entry := range strings.SplitSeq(list, ",") {
		name, rest, _ := strings.Cut(entry, "=")
		read, written, hasWritten := strings.Cut(rest, ":")
		c, texts := artifact.Class{Name: strings.TrimSpace(name)}, strings.Split(read, "+")
		if strings.TrimSpace(read) == "*" {
			texts = nil
		}
		if hasWritten {
			texts = append(texts, written)
		}
		for i, text := range texts {
			code, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil {
				return nil, fault.New(fault.ErrArgument, "class %q: write classes as in other=*:1,ground=2,vegetation=3+4+5", entry)
			}
			if c.WriteAs = code; !hasWritten || i < len(texts)-1 {
				c.ReadFrom = append(c.ReadFrom, code)
			}
		}
		classes = append(classes, c)
	}
	if unlisted(classes) > 1 {
		return nil, fault.New(fault.ErrArgument, "classes %q: only one can have *", list)
	}
	return classes, artifact.Metadata{Classes: classes}.Check()
}

func unlisted(classes []artifact.Class) (n int) {
	for _, c := range classes {
		if len(c.ReadFrom) == 0 {
			n++
		}
	}
	return n
}

// ClassesOf returns a class for each label code in the clouds, named by its code and written as it.
// Noise and withheld points are no class.
func ClassesOf(clouds ...*cloud.Cloud) ([]artifact.Class, error) {
	found := map[int]bool{}
	for _, c := range clouds {
		labels, err := labelsOf(c)
		if err != nil {
			return nil, named(c, err)
		}
		noise, labelled := channels.NoiseOf(c, channels.Vocabulary{}), false
		for i := range labels.Len() {
			code, ok := codes.Of(labels.At(i))
			if !ok || code < 0 || noise.Has(i) {
				continue
			}
			found[code] = true
			labelled = labelled || code != 0
			if len(found) > maxClasses {
				return nil, errManyLabels
			}
		}
		if !labelled {
			return nil, named(c, errAllZero)
		}
	}
	var classes []artifact.Class
	for _, code := range slices.Sorted(maps.Keys(found)) {
		classes = append(classes, classOf(code))
	}
	return classes, nil
}

// classesOf is [ClassesOf], with one cloud in memory at a time. Surveys with codes have the classes of LAS.
func classesOf(ctx context.Context, surveys []Survey, room int64) (all []artifact.Class, _ error) {
	if slices.ContainsFunc(surveys, func(s Survey) bool { return s.Codes != nil }) {
		return ParseClasses("other=*:1,ground=2,vegetation=3+4+5,building=6")
	}
	for i, s := range surveys {
		if s.HeldOut {
			continue
		}
		c, err := collect(ctx, s, room)
		if err != nil {
			return nil, s.blame(err, "training", i)
		}
		own, err := ClassesOf(c)
		if err != nil {
			return nil, s.blame(err, "training", i)
		}
		all = append(all, own...)
	}
	slices.SortFunc(all, func(a, b artifact.Class) int { return a.WriteAs - b.WriteAs })
	all = slices.CompactFunc(all, func(a, b artifact.Class) bool { return a.WriteAs == b.WriteAs })
	if len(all) > maxClasses {
		return nil, errManyLabels
	}
	return all, nil
}

func classOf(code int) artifact.Class {
	return artifact.Class{Name: fmt.Sprint("class ", code), ReadFrom: []int{code}, WriteAs: code}
}

// named says which file an error is about, if the cloud has one.
func named(c *cloud.Cloud, err error) error {
	if err == nil || c == nil || c.Source.Path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", c.Source.Path, err)
}
