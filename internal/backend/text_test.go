package backend_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"

	kit "github.com/golattice/go-lattice/internal/testkit"
)

// requireWords checks that the values from first on have the listed words, and that no others have any.
func requireWords[T ~int](t *testing.T, first T, list string) {
	words := strings.Split(list, ", ")
	for i, word := range words {
		text := kit.Must(json.Marshal(first + T(i)))
		require.Equal(t, strconv.Quote(word), string(text))
		read := T(-1)
		require.NoError(t, json.Unmarshal(text, &read))
		require.Equal(t, first+T(i), read)
	}
	for _, outside := range []T{first - 1, first + T(len(words))} {
		require.ErrorIs(t, kit.Err(json.Marshal(outside)), fault.ErrArgument)
		require.NotContains(t, fmt.Sprint(outside), "PANIC")
	}
	for _, unknown := range []string{`""`, `"Sum"`} {
		require.ErrorContains(t, json.Unmarshal([]byte(unknown), new(T)), unknown+"; choose from "+list)
	}
}

func TestTextForms(t *testing.T) {
	requireWords(t, backend.Float32, "float32, float16, bfloat16, int32, int64, float64, int8, uint8")
	requireWords(t, backend.Sum, "sum, mean, max")
	requireWords(t, backend.Add, "add, sub, mul, min, max, div")
	requireWords(t, backend.LayerNorm, "layer, rms, softmax")
	requireWords(t, activation.Identity, "identity, relu, leaky_relu, sigmoid, silu, tanh, gelu, gelu_tanh, gelu_fast, "+
		"softplus, exp, round, inverse_sqrt, sqrt, log, abs, reciprocal, elu, clamp, above")

	assert.JSONEq(t, `{"size":[1,1,1],"stride":[1,1,1],"padding":[0,0,0],"dilation":[1,1,1]}`,
		string(kit.Must(json.Marshal(backend.Point()))))
}

func TestNamesInMessages(t *testing.T) {
	for want, value := range map[string]fmt.Stringer{
		"dtype(0)":       backend.DType(0),
		"layer norm":     backend.LayerNorm,
		"RMS norm":       backend.RMSNorm,
		"softmax":        backend.Softmax,
		"leaky relu":     activation.Func{Kind: activation.LeakyReLU},
		"tanh gelu":      activation.Func{Kind: activation.GELUTanh},
		"fast gelu":      activation.Func{Kind: activation.GELUFast},
		"activation(99)": activation.Func{Kind: 99},
	} {
		assert.Equal(t, want, value.String())
	}
}
