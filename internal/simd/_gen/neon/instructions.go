package main

// instruction is a vector instruction, which is written as a word because the Go assembler knows few of them.
type instruction struct {
	name   string
	opcode int
}

// From the Arm architecture manual. Those that end in "Lane" take one 32-bit lane of their last operand.
var (
	fmlaLane = instruction{"fmla.4s", 0x4F801000}
	sdotLane = instruction{"sdot.4s", 0x4F80E000}
	fmla     = instruction{"fmla.4s", 0x4E20CC00}
	fadd     = instruction{"fadd.4s", 0x4E20D400}
	fmul     = instruction{"fmul.4s", 0x6E20DC00}
	fmax     = instruction{"fmax.4s", 0x4E20F400}
	add      = instruction{"add.4s", 0x4EA08400}
	eor      = instruction{"eor.16b", 0x6E201C00}
	smull    = instruction{"smull.8h", 0x0E20C000}
	smull2   = instruction{"smull2.8h", 0x4E20C000}
	addp     = instruction{"addp.8h", 0x4E60BC00}
	fsub     = instruction{"fsub.4s", 0x4EA0D400}
	fdiv     = instruction{"fdiv.4s", 0x6E20FC00}
	fmin     = instruction{"fmin.4s", 0x4EA0F400}
	fcmeq    = instruction{"fcmeq.4s", 0x4E20E400}
	fcmge    = instruction{"fcmge.4s", 0x6E20E400}
	fcmgt    = instruction{"fcmgt.4s", 0x6EA0E400}
	facgt    = instruction{"facgt.4s", 0x6EA0EC00}
	fadd2d   = instruction{"fadd.2d", 0x4E60D400}
	faddp2d  = instruction{"faddp.2d", 0x6E60D400}
	fmla2d   = instruction{"fmla.2d", 0x4E60CC00}
	sub      = instruction{"sub.4s", 0x6EA08400}
	smin     = instruction{"smin.4s", 0x4EA06C00}
	smax     = instruction{"smax.4s", 0x4EA06400}
	cmtst    = instruction{"cmtst.4s", 0x4EA08C00}
	addhn    = instruction{"addhn.4h", 0x0E604000}
	addhn2   = instruction{"addhn2.8h", 0x4E604000}
	uzp2     = instruction{"uzp2.8h", 0x4E405800}
	and      = instruction{"and.16b", 0x4E201C00}
	orr      = instruction{"orr.16b", 0x4EA01C00}
	bsl      = instruction{"bsl.16b", 0x6E601C00} // d = d ? n : m
	bit      = instruction{"bit.16b", 0x6EA01C00} // d = m ? n : d
	bif      = instruction{"bif.16b", 0x6EE01C00} // d = m ? d : n

	sadalp   = instruction{"sadalp.4s", 0x4E606800}
	scvtf    = instruction{"scvtf.4s", 0x4E21D800}
	fcvtns   = instruction{"fcvtns.4s", 0x4E21A800}
	uxtl8h   = instruction{"uxtl.8h", 0x2F08A400}
	uxtl4s   = instruction{"uxtl.4s", 0x2F10A400}
	uxtl4s2  = instruction{"uxtl2.4s", 0x6F10A400}
	sqxtn    = instruction{"sqxtn.4h", 0x0E614800}
	sqxtn2   = instruction{"sqxtn2.8h", 0x4E614800}
	sqxtun   = instruction{"sqxtun.8b", 0x2E212800}
	fabs     = instruction{"fabs.4s", 0x4EA0F800}
	fsqrt    = instruction{"fsqrt.4s", 0x6EA1F800}
	frintn   = instruction{"frintn.4s", 0x4E218800}
	fcvtms   = instruction{"fcvtms.4s", 0x4E21B800}
	fmaxv    = instruction{"fmaxv.4s", 0x6E30F800}
	fcvtl4s  = instruction{"fcvtl.4s", 0x0E217800}
	fcvtl4s2 = instruction{"fcvtl2.4s", 0x4E217800}
	fcvtl2d  = instruction{"fcvtl.2d", 0x0E617800}
	fcvtl2d2 = instruction{"fcvtl2.2d", 0x4E617800}
	fcvtn    = instruction{"fcvtn.4h", 0x0E216800}
	fcvtn2   = instruction{"fcvtn2.8h", 0x4E216800}
	shll     = instruction{"shll.4s", 0x2E613800} // by 16
	shll2    = instruction{"shll2.4s", 0x6E613800}

	shl  = instruction{"shl.4s", 0x4F205400}
	sshr = instruction{"sshr.4s", 0x4F200400}
)

func (i instruction) one(d, n int) {
	emit("WORD $0x%08x // %s v%d, v%d", i.opcode|n<<5|d, i.name, d, n)
}

func (i instruction) two(d, n, m int) {
	emit("WORD $0x%08x // %s v%d, v%d, v%d", i.opcode|m<<16|n<<5|d, i.name, d, n, m)
}

func (i instruction) lane(d, n, m, lane int) {
	emit("WORD $0x%08x // %s v%d, v%d, v%d[%d]", i.opcode|lane&1<<21|m<<16|lane>>1<<11|n<<5|d, i.name, d, n, m, lane)
}

// shift writes shl or sshr. A shift to the right is encoded as what it leaves of 32.
func (i instruction) shift(d, n, bits int) {
	field := bits
	if i == sshr {
		field = 32 - bits
	}
	emit("WORD $0x%08x // %s v%d, v%d, #%d", i.opcode|field<<16|n<<5|d, i.name, d, n, bits)
}

func move(d, n int) { emit("VMOV V%d.B16, V%d.B16", n, d) }

// zero clears count registers, from v on.
func zero(v, count int) {
	for i := range count {
		emit("VMOVI $0, V%d.B16", v+i)
	}
}

// splat sets each 32-bit lane of v.
func splat(v int, bits uint32) {
	emit("MOVD $0x%08x, R%d", bits, rTemp)
	emit("VDUP R%d, V%d.S4", rTemp, v)
}

// broadcast sets each lane of v to a float32 parameter.
func broadcast(v int, name string) {
	emit("FMOVS %s, F%d", param(name), v)
	emit("VDUP V%d.S[0], V%[1]d.S4", v)
}

// moves has the load or store for each number of bytes. A load clears the rest of its register.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

// loadTwo and storeTwo move registers v and v+1, which hold 8 columns.
func loadTwo(v, base, offset int)  { emit("FLDPQ %d(R%d), (F%d, F%d)", offset, base, v, v+1) }
func storeTwo(v, base, offset int) { emit("FSTPQ (F%d, F%d), %d(R%d)", v, v+1, offset, base) }
