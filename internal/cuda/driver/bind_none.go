//go:build nocuda || (!cuda && !((amd64 || arm64) && ((linux && !android) || windows)))

package driver

import "fmt"

// Binding names the way that this build reaches the driver.
const Binding = "none"

func bind() (calls, error) {
	return nil, fmt.Errorf("%w: this build has no CUDA binding: "+
		"build for Linux or Windows on amd64 or arm64, without -tags nocuda", ErrNoDriver)
}
