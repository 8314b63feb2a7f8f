package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/store"
)

// nameMark, in the name of an output, stands for the input's name without its extension.
const nameMark = "{}"

// markFolder ends the name of a folder that exists in a slash, so that from then on the name alone tells.
func markFolder(cmd *cobra.Command, value string) string {
	if value != "" && !namesFolder(value) && isFolder(cmd, value) {
		return value + "/"
	}
	return value
}

func namesFolder(value string) bool { return value != "" && os.IsPathSeparator(value[len(value)-1]) }

func namesOneFile(value string) bool {
	return !namesFolder(value) && !strings.Contains(value, nameMark)
}

func stemOf(name string) string {
	if name == standard {
		return "stdin"
	}
	return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
}

// targets returns the file that a flag names for each input, or empty names if it is not given. The value has been
// through markFolder. In a folder the extension comes from usual. Nothing is written twice, or over an input.
func targets(cmd *cobra.Command, flag, value string, inputs []input, usual func(input) string) ([]string, error) {
	paths, owners := make([]string, len(inputs)), map[string]string{}
	if value == "" {
		return paths, nil
	}
	if namesOneFile(value) && len(inputs) > 1 {
		return nil, fmt.Errorf("%s names one file, but there are %d clouds: name a folder, or put %s where each cloud's name goes", flag, len(inputs), nameMark)
	}
	read := indexFiles(inputs)
	for i, in := range inputs {
		stem := stemOf(in.Name)
		if paths[i] = strings.ReplaceAll(value, nameMark, stem); namesFolder(value) {
			paths[i] = store.Join(value, stem+usual(in))
		}
		key := fileKey(paths[i])
		if other, taken := owners[key]; taken {
			return nil, fmt.Errorf("%s: both %s and %s would be written to %s", flag, other, in.Name, paths[i])
		}
		if owners[key] = in.Name; read.has(paths[i]) {
			return nil, fmt.Errorf("%s %s is the input: choose another name", flag, paths[i])
		}
	}
	if err := prepareFolders(cmd, value, paths); err != nil {
		return nil, failed(fmt.Errorf("%s %s: %w", flag, value, err))
	}
	return paths, nil
}

// prepareFolders creates a folder of results, but not that of a single named file, which may be a slip.
func prepareFolders(cmd *cobra.Command, value string, paths []string) error {
	if !isLocal(value) {
		return nil
	}
	if namesOneFile(value) {
		if _, err := stat(cmd, store.Dir(value)); err != nil {
			return fmt.Errorf("%w; create the folder first", err)
		}
		return nil
	}
	var folders []string
	for _, path := range paths {
		folders = append(folders, store.Dir(path))
	}
	for _, folder := range slices.Compact(folders) {
		if err := storeOf(cmd).MakeFolder(cmd.Context(), folder); err != nil {
			return err
		}
	}
	return nil
}

func pictureTargets(cmd *cobra.Command, flag, value string, inputs []input) ([]string, error) {
	if value != "" && value != standard && !namesFolder(value) && extensionOf(value) != ".png" {
		return nil, fmt.Errorf("%s %s: the name must end in .png", flag, value)
	}
	paths, err := targets(cmd, flag, value, inputs, func(input) string { return ".png" })
	return paths, cmp.Or(err, checkTerminal(cmd, value, ".png"))
}
