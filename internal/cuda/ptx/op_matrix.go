package ptx

import "sync"

// The layouts here are from the PTX ISA manual: "Matrix Fragments for mma.m16n8k8",
// "Matrix Fragments for mma.m16n8k16 with floating point type" and "Warp-level
// matrix load instruction: ldmatrix". Keep them independent of any kernel.

// fragment returns the manual's groupID and threadID_in_group.
func fragment(lane uint) (group, thread uint) { return lane >> 2, lane % 4 }

func decodeLdmatrix(d *decoder) {
	d.needTarget(75)
	d.choice("m8n8")
	n := int(d.choice("x1", "x2", "x4")[1] - '0')
	transposed, s := d.flag("trans"), d.space()
	if s == globalSpace {
		d.fail("matrices are in shared memory")
	}
	d.dst(n, b32, exact)
	d.address(s, read, 8, d.typ(b16))
	d.wholeWarp()
	// On sm_75 even the lanes that name no row must hold a valid address.
	checkAll := d.p.module.Target <= 75
	d.in.exec = func(w *warp, in *instr, _ mask) error { return loadMatrices(w, in, transposed, checkAll) }
}

//go:norace
func loadMatrices(w *warp, in *instr, transposed, checkAll bool) error {
	// Lane 8·i + r names row r of matrix i.
	naming := allLanes >> (warpSize - 8*len(in.dst))
	if stray := naming &^ w.inShared(in, naming); stray != 0 {
		return w.fault(in, stray.first(), OutOfBounds.errorf("the row is not in shared memory"))
	}
	var rows views
	if err := w.resolve(in, naming, &rows); err != nil {
		return err
	}
	for spare := ^naming; checkAll && spare != 0; spare = spare.rest() {
		layout, addr := w.block.shared.layout, uint32(w.regs[in.src[0]][spare.first()]+in.mem.offset)
		if _, ok := layout.locate(addr, in.mem.size); !ok {
			return w.fault(in, spare.first(), layout.explain(OutOfBounds, &in.mem, addr))
		}
	}
	for i, r := range in.dst {
		matrix, d := (*[8][]byte)(rows[8*i:]), &w.regs[r]
		for l := range uint(warpSize) {
			group, thread := fragment(l)
			if transposed {
				d[l] = get(matrix[2*thread][2*group:], 2) | get(matrix[2*thread+1][2*group:], 2)<<16
			} else {
				d[l] = get(matrix[group][4*thread:], 4)
			}
		}
	}
	return nil
}

func decodeMMA(d *decoder) {
	d.needTarget(75)
	k := 8
	if d.choice("m16n8k8", "m16n8k16") == "m16n8k16" {
		k = 16
	}
	if d.choice("row", "col") != "row" || d.choice("row", "col") != "col" {
		d.fail("supported only with .row.col")
	}
	d.typ(f32)
	if k == 8 && d.flag("tf32") {
		decodeTF32MMA(d)
		return
	}
	t := d.typ(f16, bf16)
	d.typ(t)
	d.typ(f32)
	if k == 16 || t == bf16 {
		d.needTarget(80)
	}
	d.dst(4, f32, exact)
	d.src(k/4, b32, exact)
	d.src(k/8, b32, exact)
	d.src(4, f32, exact)
	d.wholeWarp()
	values := halfValues[t]()
	d.in.exec = func(w *warp, in *instr, _ mask) error {
		multiplyMatrices(w, in, uint(k), values)
		return nil
	}
}

func decodeTF32MMA(d *decoder) {
	d.needTarget(80)
	d.choice("tf32")
	d.typ(f32)
	d.dst(4, f32, exact)
	d.src(4, b32, exact)
	d.src(2, b32, exact)
	d.src(4, f32, exact)
	d.wholeWarp()
	d.in.exec = multiplyTF32
}

// multiplyTF32 has one element in each register, whose low bits do not count.
//
//go:norace
//go:nocheckptr
func multiplyTF32(w *warp, in *instr, _ mask) error {
	var f factors
	for l := range uint(warpSize) {
		group, thread := fragment(l)
		for i, r := range in.src[:4] {
			f.a[group+8*uint(i&1)][thread+4*uint(i>>1)] = toF32(w.regs[r][l] & tf32Bits)
		}
		for i, r := range in.src[4:6] {
			f.b[group][thread+4*uint(i)] = toF32(w.regs[r][l] & tf32Bits)
		}
	}
	f.multiply(w, in.dst, in.src[6:], 8)
	return nil
}

// factors is A by rows, and B by columns.
type factors struct {
	a [16][16]float64
	b [8][16]float64
}

// halfValues holds the value of every bit pattern of the 16-bit types.
var halfValues = map[scalar]func() *[1 << 16]float32{f16: tabulateHalf(f16), bf16: tabulateHalf(bf16)}

func tabulateHalf(t scalar) func() *[1 << 16]float32 {
	return sync.OnceValue(func() *[1 << 16]float32 {
		values, widen := new([1 << 16]float32), formats[t].widen
		for bits := range values {
			values[bits] = float32(widen(uint64(bits)))
		}
		return values
	})
}

// multiplyMatrices computes D = A·B + C, where A is 16×k and B is k×8. A register of
// A or B holds two elements that are next to each other along k, low half first.
//
//go:norace
//go:nocheckptr
func multiplyMatrices(w *warp, in *instr, k uint, values *[1 << 16]float32) {
	aRegs, bRegs, cRegs := in.src[:k/4], in.src[k/4:k/4+k/8], in.src[k/4+k/8:]
	var f factors
	a, b := &f.a, &f.b
	for i, r := range aRegs {
		for l, pair := range &w.regs[r] {
			group, thread := fragment(uint(l))
			row, col := group+8*uint(i&1), 2*thread+8*uint(i>>1&1)
			a[row][col], a[row][col+1] = float64(values[uint16(pair)]), float64(values[uint16(pair>>16)])
		}
	}
	for i, r := range bRegs {
		for l, pair := range &w.regs[r] {
			group, thread := fragment(uint(l))
			row, col := 2*thread+8*uint(i&1), group
			b[col][row], b[col][row+1] = float64(values[uint16(pair)]), float64(values[uint16(pair>>16)])
		}
	}
	f.multiply(w, in.dst, cRegs, k)
}

//go:norace
//go:nocheckptr
func (f *factors) multiply(w *warp, dRegs, cRegs []reg, k uint) {
	a, b := &f.a, &f.b
	c := [4]*row{&w.regs[cRegs[0]], &w.regs[cRegs[1]], &w.regs[cRegs[2]], &w.regs[cRegs[3]]}
	d := [4]*row{&w.regs[dRegs[0]], &w.regs[dRegs[1]], &w.regs[dRegs[2]], &w.regs[dRegs[3]]}
	for l := range uint(warpSize) {
		group, thread := fragment(l)
		upper, lower, left, right := &a[group], &a[group+8], &b[2*thread], &b[2*thread+1]
		c0, c1, c2, c3 := toF32(c[0][l]), toF32(c[1][l]), toF32(c[2][l]), toF32(c[3][l])
		for j := range min(k, 16) {
			c0, c1, c2, c3 = c0+upper[j]*left[j], c1+upper[j]*right[j], c2+lower[j]*left[j], c3+lower[j]*right[j]
		}
		d[0][l], d[1][l], d[2][l], d[3][l] = roundF32(c0), roundF32(c1), roundF32(c2), roundF32(c3)
	}
}
