package main

import (
	"cmp"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
)

// release is set by scripts/release. Other builds have the version that Go records.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return release
}

// completeFlags tells the shell the values of flags that have only a few.
func completeFlags(root *cobra.Command) {
	choices := map[string][]string{
		"backend": {"auto", "cuda", "cpu", "ref", "cudasim"}, "precision": slices.Sorted(maps.Keys(precisions)), "maps": {"auto", "hash", "merge"},
		"delimiter": {"comma", "semicolon", "tab", "space", "bar"}, "decimal": {"point", "comma"},
		"units": {"m", "ft", "us-ft"}, "model-unit": {"m", "ft", "us-ft"}, "format": formats,
	}
	for _, cmd := range root.Commands() {
		for flag, values := range choices {
			_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // not every command has it
		}
	}
}
