package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
)

// nameMark, in the name of an output, stands for the input's name without its extension.
const nameMark = "{}"

// targets returns the file that a flag names for each input, or empty names if it is not
// given. In a folder the extension comes from usual. Nothing is written twice, or over an input.
// A folder of results is created, but not that of a single named file, which may be a slip.
func targets(flag, value string, inputs []string, usual func(input string) string) ([]string, error) {
	paths, owners := make([]string, len(inputs)), map[string]string{}
	if value == "" {
		return paths, nil
	}
	folder, oneFile := namesFolder(value), namesOneFile(value)
	if oneFile && len(inputs) > 1 {
		return nil, fmt.Errorf("%s names one file, but there are %d clouds: name a folder, or put %s where each cloud's name goes", flag, len(inputs), nameMark)
	}
	read := indexFiles(inputs)
	for i, input := range inputs {
		stem := strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))
		if paths[i] = strings.ReplaceAll(value, nameMark, stem); folder {
			paths[i] = filepath.Join(value, stem+usual(input))
		}
		key := fileKey(paths[i])
		if other, taken := owners[key]; taken {
			return nil, fmt.Errorf("%s: both %s and %s would be written to %s", flag, other, input, paths[i])
		}
		if owners[key] = input; read.has(paths[i]) {
			return nil, fmt.Errorf("%s %s is the input: choose another name", flag, paths[i])
		}
	}
	for _, path := range paths {
		if oneFile {
			if _, err := os.Stat(filepath.Dir(path)); err != nil {
				return nil, failed(fmt.Errorf("%s %s: %w; create the folder first", flag, value, err))
			}
		} else if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, failed(fmt.Errorf("%s %s: %w", flag, value, err))
		}
	}
	return paths, nil
}

func pictureTargets(value string, inputs []string) ([]string, error) {
	if value != "" && !namesFolder(value) && extensionOf(value) != ".png" {
		return nil, fmt.Errorf("--picture %s: the name must end in .png", value)
	}
	return targets("--picture", value, inputs, func(string) string { return ".png" })
}

func namesFolder(value string) bool {
	return value != "" && (isFolder(value) || os.IsPathSeparator(value[len(value)-1]))
}

func namesOneFile(value string) bool {
	return !namesFolder(value) && !strings.Contains(value, nameMark)
}

// fileKey is the same for names that are one file on a system that ignores case.
func fileKey(path string) string { return strings.ToLower(filepath.Clean(path)) }

// writableExtension returns that of the input's own format, or of the nearest that can be written.
func writableExtension(input string) string {
	switch format := cloud.FormatOf(input); format {
	case cloud.LAS, cloud.LAZ:
		return ".las"
	case cloud.Text:
		return ".csv"
	case cloud.PCD:
		return ".pcd"
	}
	return ".ply"
}

// fileIndex finds a file among many, under any of its names.
type fileIndex map[[2]int64][]os.FileInfo

func fingerprint(info os.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().UnixNano()} }

func indexFiles(paths []string) fileIndex {
	index := fileIndex{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			index[fingerprint(info)] = append(index[fingerprint(info)], info)
		}
	}
	return index
}

func (index fileIndex) has(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(index[fingerprint(info)], func(other os.FileInfo) bool { return os.SameFile(info, other) })
}

func sameFile(a, b string) bool { return indexFiles([]string{a}).has(b) }
