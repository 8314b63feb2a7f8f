package main

// These routines go over `rows` rows of len(scale) columns, 8 at a time, in V0 and V1.

// operand is a matrix, or with no stride a vector that every row shares.
type operand struct {
	name, stride string
	bytes        int // in an element
}

// eachEightColumns writes the rest of a function. body gets the register that points into each operand.
func eachEightColumns(operands []operand, body func(at map[string]int)) {
	const rows, left, rowStarts, strides = 19, 20, 6, 12
	at := map[string]int{}
	for i, o := range operands {
		at[o.name] = i
		if loadBase(rowStarts+i, o.name); o.stride != "" {
			map[int]func(int, string){1: load, 4: loadInBytes}[o.bytes](strides+i, o.stride)
		}
	}
	load(rows, "rows")
	label("row")
	for i := range operands {
		emit("MOVD R%d, R%d", rowStarts+i, i)
	}
	loadLen(left, "scale")
	label("eight")
	body(at)
	for i, o := range operands {
		emit("ADD $%d, R%d", 8*o.bytes, i)
	}
	emit("SUBS $8, R%d\n\tBNE eight", left)
	for i, o := range operands {
		if o.stride != "" {
			emit("ADD R%d, R%d", strides+i, rowStarts+i)
		}
	}
	countDown(rows, "row")
	emit("RET")
}

// with applies an instruction to registers v and v+1, and 8 values in memory.
func (i instruction) with(v, base int) {
	loadTwo(2, base, 0)
	i.two(v, v, 2)
	i.two(v+1, v+1, 3)
}

const rHasResidual, vFloor = 21, 31

func loadFloorAndResidual() {
	broadcast(vFloor, "floor")
	loadLen(rHasResidual, "residual")
}

// storeAboveFloor ends a body, which has added its residual unless there is none.
func storeAboveFloor(dst int) {
	label("store")
	fmax.two(0, 0, vFloor)
	fmax.two(1, 1, vFloor)
	storeTwo(0, dst, 0)
}

// decode writes a simd.decodeFunc.
func decode() {
	function("decodeNEON", "(dst []float32, dstStride int, sums []int32, sumsStride int, residual []uint8, residualStride int, scale, shift, residualScale []float32, floor float32, rows int)")
	loadFloorAndResidual()
	eachEightColumns([]operand{{"dst", "dstStride", 4}, {"sums", "sumsStride", 4}, {"residual", "residualStride", 1}, {"scale", "", 4}, {"shift", "", 4}, {"residualScale", "", 4}}, func(at map[string]int) {
		loadTwo(0, at["sums"], 0)
		scvtf.one(0, 0)
		scvtf.one(1, 1)
		fmul.with(0, at["scale"])
		fadd.with(0, at["shift"])
		emit("CBZ R%d, store\n\tFMOVD (R%d), F4", rHasResidual, at["residual"])
		uxtl8h.one(4, 4)
		uxtl4s2.one(5, 4)
		uxtl4s.one(4, 4)
		scvtf.one(4, 4)
		scvtf.one(5, 5)
		fmul.with(4, at["residualScale"])
		fadd.two(0, 0, 4)
		fadd.two(1, 1, 5)
		storeAboveFloor(at["dst"])
	})
}

// encode writes a simd.encodeFunc.
func encode() {
	function("encodeNEON", "(dst []uint8, dstStride int, src []float32, srcStride int, scale, zero []float32, rows int)")
	eachEightColumns([]operand{{"dst", "dstStride", 1}, {"src", "srcStride", 4}, {"scale", "", 4}, {"zero", "", 4}}, func(at map[string]int) {
		loadTwo(0, at["src"], 0)
		fmul.with(0, at["scale"])
		fadd.with(0, at["zero"])
		fcvtns.one(0, 0)
		fcvtns.one(1, 1)
		sqxtn.one(0, 0)
		sqxtn2.one(0, 1)
		sqxtun.one(0, 0)
		emit("FMOVD F0, (R%d)", at["dst"])
	})
}
