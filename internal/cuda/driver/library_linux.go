//go:build !cuda && !nocuda && (amd64 || arm64) && !android

package driver

import (
	"strings"

	"github.com/ebitengine/purego"
)

// The name without a number belongs to the toolkit, and is often its link stub.
const library = "libcuda.so.1"

// isAbsent tells a library that is not there from one that is broken, or lacks another that it needs.
// The loader gives only text, in which both glibc and musl put the name of the file at fault before a colon.
func isAbsent(err error) bool {
	_, cause, _ := strings.Cut(err.Error(), library+": ")
	return strings.Contains(cause, "No such file")
}

// openLibrary returns a function that finds the driver's symbols.
func openLibrary() (func(name string) (uintptr, error), error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(name string) (uintptr, error) { return purego.Dlsym(handle, name) }, nil
}
