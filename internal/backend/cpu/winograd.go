package cpu

import (
	"context"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Winograd's F(4×4,3×3) computes a square of 4×4 pixels from a window of 6×6, with 36 products of a row and a
// matrix where the direct way has 144. Each is at one of 36 points, which has its own transformed weights.
const (
	squareSide = simd.WinogradOutputs
	windowSide = simd.WinogradInputs
	points     = windowSide * windowSide

	// leastWanted pixels cost as much, one by one, as their square.
	leastWanted = 5
	// squaresInStep is a multiple of the heights of the wider register shapes.
	squaresInStep = 12
	// linePadding keeps rows that are used together out of one cache set.
	linePadding = 16
)

// square is the top left pixel of one, in the result.
type square struct{ image, y, x int32 }

// winograd is one run of a layer.
type winograd struct {
	b        *Backend
	dst, src backend.Matrix
	weights  *winogradWeights
	layer    backend.ImageLayer
	epilogue backend.Epilogue
	wanted   []bool
}

// run computes the squares that have enough wanted pixels, and clears their flags.
func (w winograd) run(ctx context.Context) {
	height, width := w.layer.Out[0], w.layer.Out[1]
	images := w.dst.Rows / (height * width)
	squares := get[square](w.b, images*parallel.Chunks(height, squareSide)*parallel.Chunks(width, squareSide))
	defer put(w.b, squares)
	n := 0
	for image := range images {
		for y := 0; y < height; y += squareSide {
			for x := 0; x < width; x += squareSide {
				squares[n] = square{int32(image), int32(y), int32(x)}
				n += ints.One(w.countWanted(squares[n]) >= leastWanted)
			}
		}
	}
	// A square's sums do not depend on its job, so the jobs can be cut to suit the threads.
	steps := parallel.Chunks(n, squaresInStep)
	rounds := parallel.Chunks(steps, w.stepsInJob()*w.b.threads)
	jobs := min(rounds*w.b.threads, steps)
	w.b.eachJob(jobs, func(s *scratch, job int) {
		lo, hi := job*steps/jobs*squaresInStep, (job+1)*steps/jobs*squaresInStep
		if ctx.Err() == nil {
			w.compute(s, squares[lo:min(hi, n)])
		}
	})
}

// stepsInJob weighs the reading of all weights, once a job, against the room that a job's squares take.
func (w winograd) stepsInJob() int {
	const mostSteps, mostBytes = 4, 4 << 20
	bytesInStep := 4 * squaresInStep * points * (w.src.Cols + w.weights.blocks[0].cols)
	return min(max(mostBytes/bytesInStep, 1), mostSteps)
}

// extent returns a square's first pixel, and how many of its lines and columns are in the image.
func (w winograd) extent(q square) (first, lines, columns int) {
	height, width := w.layer.Out[0], w.layer.Out[1]
	first = (int(q.image)*height+int(q.y))*width + int(q.x)
	return first, min(squareSide, height-int(q.y)), min(squareSide, width-int(q.x))
}

func (w winograd) countWanted(q square) (n int) {
	first, lines, columns := w.extent(q)
	for line := range lines {
		for _, is := range w.wanted[first+line*w.layer.Out[1]:][:columns] {
			n += ints.One(is)
		}
	}
	return n
}

// compute is one job.
func (w winograd) compute(s *scratch, squares []square) {
	most := w.stepsInJob() * squaresInStep
	depth, cols := simd.Padded(w.src.Cols), simd.Padded(w.weights.blocks[0].cols)
	// The inputs are by square and then by point, and the products the other way, so each is written in order.
	inputStride, productStride := points*depth+linePadding, most*cols+linePadding
	spare := 2 * points * max(depth, cols)
	memory := s.floats(&s.sums, spare+most*inputStride+points*productStride)
	spares, inputs, products := memory[:spare], memory[spare:], memory[spare+most*inputStride:]

	for i, q := range squares {
		w.evaluate(inputs[i*inputStride:], spares, q)
	}
	each := oneList(diagonal[:len(squares)])
	for _, bl := range w.weights.blocks {
		product := &w.weights.products[bl.index]
		for point := range points {
			product.MulAdd(strided(products, point*productStride, cols), strided(inputs, point*depth, inputStride), each, w.weights.at(bl, point), true)
		}
		for i, q := range squares {
			if sums, ok := w.interpolate(spares, strided(products, i*cols, productStride), bl.cols); ok {
				w.store(s, q, sums, bl)
			}
		}
	}
}

func strided(data []float32, first, stride int) simd.Rows {
	return simd.Rows{Data: data[first:], Stride: stride}
}

// evaluate sets dst to a row for each point, from the window of q.
func (w winograd) evaluate(dst, spare []float32, q square) {
	k, depth := w.b.Kernels, simd.Padded(w.src.Cols)
	half := spare[:points*depth]
	pixels, lineStride := w.window(spare[points*depth:], q)
	for x := range windowSide {
		k.Evaluate(strided(half, x*depth, windowSide*depth), strided(pixels.Data, x*pixels.Stride, lineStride), depth)
	}
	for y := range windowSide {
		k.Evaluate(strided(dst, y*windowSide*depth, depth), strided(half, y*windowSide*depth, depth), depth)
	}
}

// window returns the first line of the window of q, and the distance to the next. It is copied to spare
// if it has to be widened or padded.
func (w winograd) window(spare []float32, q square) (pixels simd.Rows, lineStride int) {
	height, width := w.layer.In[0], w.layer.In[1]
	top, left := int(q.y)-w.layer.Kernel.Padding[0], int(q.x)-w.layer.Kernel.Padding[1]
	corner := (int(q.image)*height+top)*width + left
	depth := simd.Padded(w.src.Cols)
	inside := top >= 0 && left >= 0 && top+windowSide <= height && left+windowSide <= width
	if !inside || depth != w.src.Cols {
		clear(spare[:points*depth])
	} else if w.src.DType == backend.Float32 {
		return strided(backend.Host[float32](w.src), corner*w.src.Stride, w.src.Stride), width * w.src.Stride
	}
	lo, hi := max(-left, 0), min(width-left, windowSide)
	for y := max(-top, 0); y < min(height-top, windowSide) && lo < hi; y++ {
		line := w.src.Slice(corner+y*width+lo, hi-lo)
		to := spare[(y*windowSide+lo)*depth:]
		if line.DType == backend.Float32 {
			convertRows(func(to, from []float32) { copy(to, from) }, to, depth, backend.Host[float32](line), line.Stride, line.Rows, line.Cols)
		} else {
			convertRows(w.b.converter(line.DType).Widen, to, depth, backend.Host[uint16](line), line.Stride, line.Rows, line.Cols)
		}
	}
	return strided(spare, 0, depth), windowSide * depth
}

// interpolate returns the 16 rows of sums of a square, in spare. A NaN or an infinity in the window would
// spread beyond the kernel's reach, so such a square is not ok, and is left to the direct way.
func (w winograd) interpolate(spare []float32, products simd.Rows, cols int) (sums simd.Rows, ok bool) {
	k, cols := w.b.Kernels, simd.Padded(cols)
	var poison float32 // any such input shows in every channel
	for point := range points {
		poison += 0 * products.Data[point*products.Stride]
	}
	if math.IsNaN(float64(poison)) {
		return sums, false
	}
	half, whole := spare[:points*cols], spare[points*cols:]
	for y := range windowSide {
		k.Interpolate(strided(half, y*squareSide*cols, cols), strided(products.Data, y*windowSide*products.Stride, products.Stride), cols)
	}
	k.Interpolate(strided(whole, 0, squareSide*cols), strided(half, 0, squareSide*cols), squareSide*cols)
	return strided(whole, 0, cols), true
}

func (w winograd) store(s *scratch, q square, sums simd.Rows, bl block) {
	first, lines, columns := w.extent(q)
	for line := range lines {
		at := first + line*w.layer.Out[1]
		s.finish(w.dst, strided(sums.Data, line*squareSide*sums.Stride, sums.Stride), w.epilogue, tile{at, columns, bl})
		clear(w.wanted[at:][:columns])
	}
}
