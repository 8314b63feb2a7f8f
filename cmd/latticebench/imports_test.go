package main

import (
	"go/build"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What the command can do only through an internal package, a Go program cannot do at all.
func TestTheCommandImportsAtMostFourInternalPackages(t *testing.T) {
	t.Parallel()
	everyPlatform := build.Default
	everyPlatform.UseAllFiles = true
	command, err := everyPlatform.ImportDir(".", 0)
	require.NoError(t, err)

	var internal []string
	for _, path := range command.Imports {
		if _, name, found := strings.Cut(path, "/internal/"); found {
			internal = append(internal, name)
		}
	}
	assert.LessOrEqual(t, len(internal), 4, "it imports %v", internal)
}
