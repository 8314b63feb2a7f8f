//go:build !cuda && !nocuda && (amd64 || arm64)

package driver

import (
	"errors"

	"golang.org/x/sys/windows"
)

const library = "nvcuda.dll"

func isAbsent(err error) bool { return errors.Is(err, windows.ERROR_MOD_NOT_FOUND) }

// openLibrary returns a function that finds the driver's symbols. It looks only
// in the system folder, so that a file in the working folder is never run.
func openLibrary() (func(name string) (uintptr, error), error) {
	handle, err := windows.LoadLibraryEx(library, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, err
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(handle, name) }, nil
}
