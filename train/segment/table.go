package segment

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/store"
)

// Survey is a labelled cloud that is read when it is needed.
type Survey struct {
	// Name is for messages, and is usually the file's path.
	Name   string
	Chunks cloud.Chunks
	Codes  Codes
	// HeldOut has it scored during training, and not trained on.
	HeldOut bool
}

// Codes says what the labels of one survey mean, beyond those that the classes list. Each code has the names of
// the classes that it allows: one, several, or none if it says nothing. Unless Codes is nil, a code that is named
// nowhere says nothing either.
type Codes map[int][]string

// ParseCodes reads a list such as "1=other|vegetation 3= 20+21=building". It never returns nil Codes without an error.
func ParseCodes(list string) (Codes, error) {
	codes := Codes{}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ' ' || r == ',' || r == ';' }) {
		numbers, names, found := strings.Cut(entry, "=")
		for number := range strings.SplitSeq(numbers, "+") {
			code, err := strconv.Atoi(number)
			if err != nil || code < 0 || !found {
				return nil, fault.New(fault.ErrArgument, "codes %q: write them as in 1=other|vegetation 3=", entry)
			}
			if _, repeated := codes[code]; repeated {
				return nil, fault.New(fault.ErrArgument, "codes %q: %d is given twice", list, code)
			}
			codes[code] = strings.FieldsFunc(names, func(r rune) bool { return r == '|' })
		}
	}
	return codes, nil
}

// IsTable reports whether a file is text whose first line has a column named path.
func IsTable(path string) bool { return IsTableIn(context.Background(), store.Files{}, path) }

// IsTableIn is [IsTable] in a store.
func IsTableIn(ctx context.Context, s store.Store, name string) bool {
	if info, err := s.Stat(ctx, name); err != nil || info.Folder || info.Pipe { // looking would use up a pipe
		return false
	}
	f, err := s.Open(ctx, name)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()                              // it was only read
	head, _ := io.ReadAll(io.LimitReader(store.Reader(f), 1<<16)) // a file that cannot be read is reported as a cloud
	_, header := openTable(head)
	return slices.Contains(header, "path") && !slices.Contains(header, "x")
}

// openTable returns the names of the columns in lower case, and a reader for the rows.
func openTable(data []byte) (rows *csv.Reader, header []string) {
	text := pointfile.HeadAsText(data)
	rows = csv.NewReader(bytes.NewReader(text))
	rows.FieldsPerRecord = -1 // editors drop the tabs at the end of a line
	first, _, _ := bytes.Cut(text, []byte("\n"))
	if at := bytes.IndexAny(first, "\t;,"); at >= 0 {
		rows.Comma = rune(first[at])
	}
	rows.LazyQuotes = rows.Comma == '\t'
	header, _ = rows.Read()
	for i, name := range header {
		header[i] = strings.ToLower(strings.TrimSpace(name))
	}
	return rows, header
}

// ReadTable reads a list of surveys, with tabs, commas or semicolons between its columns. The column path names each
// file, from the table's own folder, and the column codes, if there is one, is for [ParseCodes]. Others are ignored.
// The files are opened later, with the options.
func ReadTable(path string, opts ...cloud.ReadOption) (surveys []Survey, _ error) {
	return ReadTableIn(context.Background(), store.Files{}, path, opts...)
}

// ReadTableIn is [ReadTable] in a store, from which the files are read too.
func ReadTableIn(ctx context.Context, from store.Store, path string, opts ...cloud.ReadOption) (surveys []Survey, _ error) {
	var data bytes.Buffer
	if err := store.Copy(ctx, &data, from, path); err != nil {
		return nil, err
	}
	opts = append([]cloud.ReadOption{cloud.WithStore(from)}, opts...)
	rows, header := openTable(data.Bytes())
	if !slices.Contains(header, "path") {
		return nil, fault.New(fault.ErrArgument, "%s: its first line has no column named path", path)
	}
	listed := map[string]bool{}
	for {
		row, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF) && surveys == nil:
			return nil, fault.New(fault.ErrArgument, "%s: it lists no files", path)
		case errors.Is(err, io.EOF):
			return surveys, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case strings.TrimSpace(strings.Join(row, "")) == "":
			continue
		}
		s, err := surveyOf(header, row, store.Dir(path))
		if err == nil && listed[s.Name] {
			err = fault.New(fault.ErrArgument, "%s is listed twice", s.Name)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("%s, line %d: %w", path, line, err)
		}
		s.Chunks, listed[s.Name] = cloud.ReadChunks(s.Name, opts...), true
		surveys = append(surveys, s)
	}
}

func surveyOf(header, row []string, folder string) (s Survey, err error) {
	if len(row) > len(header) && strings.Join(row[len(header):], "") != "" {
		return s, fault.New(fault.ErrArgument, "it has %d columns, and the first line %d", len(row), len(header))
	}
	row = append(row, make([]string, len(header))...)
	if s.Name = strings.TrimSpace(row[slices.Index(header, "path")]); s.Name == "" {
		return s, fault.New(fault.ErrArgument, "its path is empty")
	}
	s.Name = resolve(folder, s.Name)
	if column := slices.Index(header, "codes"); column >= 0 {
		s.Codes, err = ParseCodes(row[column])
	}
	return s, err
}

// resolve returns the whole name of a file that a table in the folder lists.
func resolve(folder, name string) string {
	if filepath.IsAbs(name) || store.IsURL(name) {
		return name
	}
	for store.IsURL(folder) && strings.Count(folder, "/") > 2 && strings.HasPrefix(name, "../") { // a bucket knows no ".."
		folder, name = store.Dir(folder), name[len("../"):]
	}
	return store.Join(folder, strings.TrimPrefix(name, "./"))
}
