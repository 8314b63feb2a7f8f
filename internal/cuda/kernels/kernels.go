// Package kernels holds the CUDA kernels: their source, and the PTX compiled from
// it, which is committed so that building the library needs no toolkit. The
// driver compiles the PTX for the card when it is loaded.
package kernels

//go:generate ../../../scripts/compile-kernels

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

// These equal the constants in common.cuh and conv.cuh.
const (
	Threads     = 256
	ConvThreads = 128
	TileRows    = 64
	StepBytes   = 64
	MaskBits    = 64
	Parts       = 3
)

// What the PTX needs, in the units of driver.Card.
const (
	OldestCapability = 75
	OldestVersion    = 12020
)

//go:embed ptx
var files embed.FS

// PTX returns a source file, named without its extension, as compiled for the
// newest architecture that a card of the given capability runs.
func PTX(file string, capability int) (string, error) {
	text, err := files.ReadFile(fmt.Sprintf("ptx/%s.%d.ptx", file, min(capability, 80)))
	if err != nil { // most have one form for all cards
		text, err = files.ReadFile(fmt.Sprintf("ptx/%s.%d.ptx", file, OldestCapability))
	}
	return string(text), err
}

// Files lists the names that [PTX] takes.
func Files() (names []string) {
	entries, _ := files.ReadDir("ptx") // it is embedded
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), ".")
		names = append(names, name)
	}
	return slices.Compact(names)
}
