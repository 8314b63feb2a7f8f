package backend

import "github.com/golattice/go-lattice/internal/words"

// Stored graphs hold these words, so they must not change.
var (
	dtypeWords = words.List[DType]{What: "dtype", Words: []string{
		Float32: "float32", Float16: "float16", BFloat16: "bfloat16", Float64: "float64",
		Int32: "int32", Int64: "int64", Int8: "int8", Uint8: "uint8",
	}}
	reductionWords = words.List[Reduction]{What: "reduction", Words: []string{
		Sum: "sum", Mean: "mean", Max: "max",
	}}
	binaryWords = words.List[Binary]{What: "binary function", Words: []string{
		Add: "add", Sub: "sub", Mul: "mul", Minimum: "min", Maximum: "max", Div: "div",
	}}
	rowNormWords = words.List[RowNorm]{What: "row norm", Words: []string{
		LayerNorm: "layer", RMSNorm: "rms", Softmax: "softmax",
	}}
)

func (d DType) String() string { return dtypeWords.Name(d) }

// MarshalText implements encoding.TextMarshaler.
func (d DType) MarshalText() ([]byte, error) { return dtypeWords.Marshal(d) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *DType) UnmarshalText(text []byte) error { return dtypeWords.Unmarshal(d, text) }

func (r Reduction) String() string { return reductionWords.Name(r) }

// MarshalText implements encoding.TextMarshaler.
func (r Reduction) MarshalText() ([]byte, error) { return reductionWords.Marshal(r) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Reduction) UnmarshalText(text []byte) error { return reductionWords.Unmarshal(r, text) }

func (f Binary) String() string { return binaryWords.Name(f) }

// MarshalText implements encoding.TextMarshaler.
func (f Binary) MarshalText() ([]byte, error) { return binaryWords.Marshal(f) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Binary) UnmarshalText(text []byte) error { return binaryWords.Unmarshal(f, text) }

func (n RowNorm) String() string {
	switch n {
	case LayerNorm:
		return "layer norm"
	case RMSNorm:
		return "RMS norm"
	}
	return rowNormWords.Name(n)
}

// MarshalText implements encoding.TextMarshaler.
func (n RowNorm) MarshalText() ([]byte, error) { return rowNormWords.Marshal(n) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *RowNorm) UnmarshalText(text []byte) error { return rowNormWords.Unmarshal(n, text) }
