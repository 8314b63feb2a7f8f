package simd

// Winograd's F(4,3) gives four outputs of a 3-tap filter with six products. It evaluates the inputs and the
// filter as polynomials at six points, multiplies there, and interpolates.
const (
	WinogradInputs  = 6
	WinogradOutputs = 4
)

// The points are 0, ±near, ±far and ∞. These round less than the usual 1 and 2, and their powers are exact.
const near, far = 0.75, 1.5

// transformFunc combines rows of src into rows of dst, over cols columns, a positive multiple of 8.
// The assembly may fuse a multiply and an add.
type transformFunc func(dst []float32, dstStride int, src []float32, srcStride, cols int)

// Evaluate turns six rows of inputs into six rows, one for each point. The rows are Padded(cols) wide.
func (k *Kernels) Evaluate(dst, src Rows, cols int) {
	transform(k.evaluate, dst, src, WinogradInputs, Padded(cols))
}

// Interpolate turns the six rows of products into four of outputs. The rows are Padded(cols) wide.
func (k *Kernels) Interpolate(dst, src Rows, cols int) {
	transform(k.interpolate, dst, src, WinogradOutputs, Padded(cols))
}

func transform(routine transformFunc, dst, src Rows, results, cols int) {
	if cols == 0 {
		return
	}
	raceRead(src, WinogradInputs, cols)
	raceWrite(dst, results, cols)
	routine(dst.clip(results, cols), dst.Stride, src.clip(WinogradInputs, cols), src.Stride, cols)
}

// EvaluateFilter returns what the rows of Evaluate are to be multiplied by.
func EvaluateFilter(g0, g1, g2 float64) [WinogradInputs]float64 {
	const (
		atZero = 1 / (near * near * far * far)
		atNear = 1 / (2 * near * near * (near*near - far*far))
		atFar  = 1 / (2 * far * far * (far*far - near*near))
	)
	evenNear, evenFar := g0+near*near*g2, g0+far*far*g2
	return [...]float64{
		g0 * atZero,
		(evenNear + near*g1) * atNear,
		(evenNear - near*g1) * atNear,
		(evenFar + far*g1) * atFar,
		(evenFar - far*g1) * atFar,
		g2,
	}
}

func evaluateGo(dst []float32, dstStride int, src []float32, srcStride, cols int) {
	const product, sum = near * near * far * far, near*near + far*far
	for c := range cols {
		d0, d1, d2 := src[c], src[srcStride+c], src[2*srcStride+c]
		d3, d4, d5 := src[3*srcStride+c], src[4*srcStride+c], src[5*srcStride+c]
		evenNear, oddNear := d4-far*far*d2, d3-far*far*d1
		evenFar, oddFar := d4-near*near*d2, d3-near*near*d1
		dst[c] = d4 - sum*d2 + product*d0
		dst[dstStride+c] = evenNear + near*oddNear
		dst[2*dstStride+c] = evenNear - near*oddNear
		dst[3*dstStride+c] = evenFar + far*oddFar
		dst[4*dstStride+c] = evenFar - far*oddFar
		dst[5*dstStride+c] = d5 - sum*d3 + product*d1
	}
}

func interpolateGo(dst []float32, dstStride int, src []float32, srcStride, cols int) {
	for c := range cols {
		m0, m1, m2 := src[c], src[srcStride+c], src[2*srcStride+c]
		m3, m4, m5 := src[3*srcStride+c], src[4*srcStride+c], src[5*srcStride+c]
		evenNear, oddNear := m1+m2, m1-m2
		evenFar, oddFar := m3+m4, m3-m4
		dst[c] = m0 + evenNear + evenFar
		dst[dstStride+c] = near*oddNear + far*oddFar
		dst[2*dstStride+c] = near*near*evenNear + far*far*evenFar
		dst[3*dstStride+c] = m5 + near*near*near*oddNear + far*far*far*oddFar
	}
}
