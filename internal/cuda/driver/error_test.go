package driver

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/golattice/go-lattice/internal/fault"
)

func TestErrorText(t *testing.T) {
	for want, err := range map[string]*Error{
		"cuFoo: CUDA error 12345":                        {Call: "cuFoo", Status: 12345},
		"cuFoo: CUDA_ERROR_INVALID_VALUE (1)":            {Call: "cuFoo", Status: 1},
		"cuFoo: CUDA_ERROR_NOT_FOUND (500) (kernel add)": {Call: "cuFoo", Status: 500, Detail: "kernel add"},
	} {
		assert.Equal(t, want, err.Error())
	}
	for _, status := range []Status{2, 34, 46, 100, 209, 218, 222, 700, 716, 719, 803, 804} {
		assert.Regexp(t, `^cuFoo: CUDA_ERROR_\w+ \(\d+\): .+[:;] .+$`, check("cuFoo", status).Error(), "a cause and a remedy")
	}
}

func TestOnlyOutOfMemoryIsNoMemory(t *testing.T) {
	for status := range statuses {
		err := fmt.Errorf("wrapped: %w", check("cuFoo", status))
		assert.Equal(t, status == OutOfMemory, errors.Is(err, fault.ErrNoMemory), "%v", status)
		assert.NotErrorIs(t, err, fault.ErrUnavailable)
	}
}

func TestFirstLine(t *testing.T) {
	for buffer, want := range map[string]string{
		"":               "",
		"\x00stale":      "",
		"full":           "full",
		"one\x00two":     "one",
		"\none\r\ntwo\n": "one",
	} {
		assert.Equal(t, want, firstLine([]byte(buffer)))
	}
}

func TestAdviceForAJetsonNamesJetPack(t *testing.T) {
	for _, known := range statuses {
		assert.NotContains(t, forJetson.Replace(known.advice), "NVIDIA driver")
	}
	assert.Contains(t, forJetson.Replace(statuses[222].advice), "update JetPack")
}
