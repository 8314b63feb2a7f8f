package activation

import (
	"strings"

	"github.com/golattice/go-lattice/internal/words"
)

// Stored graphs hold these words, so they must not change.
var kindWords = words.List[Kind]{What: "activation", Words: []string{
	Identity:    "identity",
	ReLU:        "relu",
	LeakyReLU:   "leaky_relu",
	Sigmoid:     "sigmoid",
	SiLU:        "silu",
	Tanh:        "tanh",
	GELU:        "gelu",
	GELUTanh:    "gelu_tanh",
	GELUFast:    "gelu_fast",
	Softplus:    "softplus",
	Exp:         "exp",
	Round:       "round",
	InverseSqrt: "inverse_sqrt",
	Sqrt:        "sqrt",
	Log:         "log",
	Abs:         "abs",
	Reciprocal:  "reciprocal",
	ELU:         "elu",
	Clamp:       "clamp",
	Above:       "above",
}}

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return kindWords.Marshal(k) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(text []byte) error { return kindWords.Unmarshal(k, text) }

// String names the function as a sentence would.
func (f Func) String() string {
	switch f.Kind {
	case GELUTanh:
		return "tanh gelu"
	case GELUFast:
		return "fast gelu"
	}
	return strings.ReplaceAll(kindWords.Name(f.Kind), "_", " ")
}
