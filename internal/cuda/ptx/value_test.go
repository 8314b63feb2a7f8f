package ptx

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// valueCases leave their result in %d0, %r0, %h0, %f0 or %p0, whichever is named last.
var valueCases = []struct {
	code string
	want uint64
}{
	{"add.s16 %h0, 0x7fff, 0x8002;", 1},
	{"sub.s32 %r0, 1, 3;", 0xfffffffe},
	{"neg.s64 %d0, 2;", 0xfffffffffffffffe},
	{"abs.s32 %r0, -7;", 7},
	{"min.s32 %r0, -1, 1;", 0xffffffff},
	{"min.u32 %r0, -1, 1;", 1},
	{"max.s16 %h0, -1, 1;", 1},
	{"mul.lo.s32 %r0, 0x10001, 0x10001;", 0x20001},
	{"mul.hi.s32 %r0, -2, 3;", 0xffffffff},
	{"mul.hi.u32 %r0, -2, 3;", 2},
	{"mul.hi.s64 %d0, -2, 3;", 0xffffffffffffffff},
	{"mul.hi.s64 %d0, -0x100000000, -0x300000000;", 3},
	{"mul.hi.u64 %d0, -1, -1;", 0xfffffffffffffffe},
	{"mul.wide.s16 %r0, -2, 300;", 0xfffffda8},
	{"mul.wide.s32 %d0, -2, 3;", 0xfffffffffffffffa},
	{"mul.wide.u32 %d0, -2, 3;", 0x2fffffffa},
	{"mad.lo.s32 %r0, -2, 3, 10;", 4},
	{"div.s32 %r0, -7, 2;", 0xfffffffd},
	{"div.u32 %r0, -7, 2;", 0x7ffffffc},
	{"rem.s64 %d0, -7, 2;", 0xffffffffffffffff},
	{"rem.u16 %h0, -7, 10;", 9},

	{"not.b16 %h0, 0xf0;", 0xff0f},
	{"xor.b32 %r1, 12, 10; or.b32 %r1, %r1, 3; and.b32 %r0, %r1, 13;", 5},
	{"mov.pred %p1, -1; not.pred %p0, %p1;", 0},
	{"shl.b32 %r0, 3, 31;", 0x80000000},
	{"shl.b32 %r0, 3, 32;", 0},
	{"shr.u32 %r0, -8, 1;", 0x7ffffffc},
	{"shr.s32 %r0, -8, 1;", 0xfffffffc},
	{"shr.s16 %h0, -8, 99;", 0xffff},
	{"shf.l.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 40;", 0xbcdef012},
	{"shf.r.wrap.b32 %r0, 0x12345678, 0x9abcdef0, 8;", 0xf0123456},
	{"shf.l.clamp.b32 %r0, 0x12345678, 0x9abcdef0, 40;", 0x12345678},
	{"popc.b64 %r0, -2;", 63},
	{"clz.b32 %r0, 0;", 32},
	{"clz.b64 %r0, 5;", 61},
	{"brev.b32 %r0, 6;", 0x60000000},
	{"bfind.u32 %r0, 0;", 0xffffffff},
	{"bfind.s32 %r0, -6;", 2},
	{"bfind.shiftamt.u32 %r0, 5;", 29},
	{"bfe.u32 %r0, 0x12345678, 8, 12;", 0x456},
	{"bfe.s32 %r0, 0x12345678, 0, 4;", 0xfffffff8},
	{"bfe.s32 %r0, 0x92345678, 28, 8;", 0xfffffff9},
	{"bfe.s32 %r0, -1, 4, 0;", 0},
	{"bfi.b32 %r0, 0xfab, 0x12345678, 8, 8;", 0x1234ab78},
	{"bfi.b32 %r0, 0xab, 0x12345678, 28, 8;", 0xb2345678},
	{"bfi.b64 %d0, 5, 7, 32, 32;", 0x500000007},
	{"prmt.b32 %r0, 0x33221100, 0xf7665544, 0x9f52;", 0x00ff5522},

	{"setp.lt.s32 %p0, -1, 0;", 1},
	{"setp.lt.u32 %p0, -1, 0;", 0},
	{"setp.ge.s64 %p0, 3, 3;", 1},
	{"setp.gt.s16 %p0, 3, 3;", 0},
	{"setp.ne.b32 %p0, 3, 4;", 1},
	{"setp.eq.f32 %p0, 0f80000000, 0f00000000;", 1},
	{"setp.ne.f32 %p0, 0f7fc00000, 1.0;", 0},
	{"setp.geu.f32 %p0, 0f7fc00000, 1.0;", 1},
	{"setp.leu.f64 %p0, 2.0, 1.0;", 0},
	{"setp.le.s32 %p1, 3, 3; selp.b32 %r0, 8, 9, %p1;", 8},
	{"setp.eq.s32 %p1, 3, 4; mov.u32 %r0, 1; @%p1 mov.u32 %r0, 2; @!%p1 add.u32 %r0, %r0, 4;", 5},
	{"mov.b16 %h1, 1; mov.b16 %h2, 2; mov.b32 %r0, {%h1, %h2};", 0x20001},
	{"mov.b64 %d1, 0x500000007; mov.b64 {_, %r0}, %d1;", 5},

	{"add.f32 %f0, 16777216.0, 1.0;", 0x4b800000},
	{"sub.f32 %f0, 0f7f800000, 0f7f800000;", 0x7fffffff},
	{"mul.rn.f32 %f0, 0f00800000, 0.5;", 0x00400000},
	{"div.rn.f32 %f0, 1.0, 3.0;", 0x3eaaaaab},
	{"div.rn.f64 %d0, 1.0, 3.0;", 0x3fd5555555555555},
	{"rcp.rn.f32 %f0, -4.0;", 0xbe800000},
	{"rcp.approx.ftz.f32 %f0, 0f00000001;", 0x7f800000},
	{"ex2.approx.ftz.f32 %f0, 3.0;", 0x41000000},
	{"ex2.approx.ftz.f32 %f0, -130.0;", 0},
	{"ex2.approx.f32 %f0, -130.0;", 0x00080000},
	{"add.rz.f32 %f0, -1.0, 0f00000001;", 0xbf7fffff},
	{"fma.rm.f32 %f0, 0f00000001, -1.0, 1.0;", 0x3f7fffff},
	{"fma.rm.f32 %f0, 0f00000001, -1.0, -1.0;", 0xbf800001},
	{"cvt.sat.f32.f32 %f0, 7.0;", 0x3f800000},
	{"cvt.sat.f32.f32 %f0, 0f7fffffff;", 0},
	{"sqrt.rn.f32 %f0, 2.0;", 0x3fb504f3},
	{"abs.f32 %f1, -2.0; neg.f32 %f0, %f1;", 0xc0000000},
	{"copysign.f32 %f0, -1.0, 2.0;", 0xc0000000},
	{"max.f32 %f0, 0f7fc00000, 1.0;", 0x3f800000},
	{"max.NaN.f32 %f0, 0f7fc00000, 1.0;", 0x7fffffff},
	{"min.f32 %f0, 0f00000000, 0f80000000;", 0x80000000},
	{"fma.rn.f64 %d0, 0d3ff0000000000001, 0d3feffffffffffffe, -1.0;", 0xb970000000000000},
	{"fma.rn.f32 %f0, 0f7f800000, 0.0, 1.0;", 0x7fffffff},
	{"fma.rn.f32 %f0, 0f7f000000, 4.0, 1.0;", 0x7f800000},
	// (1 + 2⁻²³)(1 − 2⁻²³) is just short of 1, so these sums are just short of a tie.
	{"fma.rn.f32 %f0, 0f3f800001, 0f3f7ffffe, 16777218.0;", 0x4b800001},
	{"fma.rn.f32 %f0, 0f1a000001, 0f19fffffe, 0f00400001;", 0x00400001},

	{"cvt.s64.s32 %d0, -2;", 0xfffffffffffffffe},
	{"cvt.u64.u32 %d0, -2;", 0xfffffffe},
	{"cvt.u16.u64 %h0, 0x12345;", 0x2345},
	{"mov.u32 %r1, 0x180; cvt.s32.s8 %r0, %r1;", 0xffffff80},
	{"cvt.rmi.s32.f32 %r0, -0.5;", 0xffffffff},
	{"cvt.rzi.s32.f32 %r0, -1.5;", 0xffffffff},
	{"cvt.rni.s32.f32 %r0, 2.5;", 2},
	{"cvt.rpi.u32.f64 %r0, 2.25;", 3},
	{"cvt.rzi.s32.f32 %r0, 3.0e10;", 0x7fffffff},
	{"cvt.rzi.s64.f32 %d0, 0fff800000;", 0x8000000000000000},
	{"cvt.rzi.u32.f32 %r0, -3.0;", 0},
	{"cvt.rzi.s32.f32 %r0, 0f7fc00000;", 0},
	{"cvt.rzi.s32.f64 %r0, 0d7ff8000000000000;", 0x80000000},
	{"cvt.rmi.f32.f32 %f0, -1.25;", 0xc0000000},
	{"cvt.rn.f32.s32 %f0, -16777219;", 0xcb800002},
	{"cvt.rn.f32.u64 %f0, 0x8000008000000001;", 0x5f000001},
	{"cvt.rn.f64.s32 %d0, -3;", 0xc008000000000000},
	{"cvt.f64.f32 %d0, 1.5;", 0x3ff8000000000000},
	{"cvt.rn.f32.f64 %f0, 0.1;", 0x3dcccccd},
	{"cvt.rn.f16.f32 %h0, 2049.0;", 0x6800},
	{"cvt.rn.f16.f32 %h0, 65520.0;", 0x7c00},
	{"cvt.rn.f16.f64 %h0, 2049.0000001;", 0x6801},
	{"mov.b16 %h1, 1; cvt.f32.f16 %f0, %h1;", 0x33800000},
	{"cvt.rn.bf16.f32 %h0, 259.0;", 0x4382},
	{"cvt.rn.f16x2.f32 %r0, 1.0, -2.0;", 0x3c00c000},

	{"st.global.u32 [%out], 0x1280; ld.global.s8 %r0, [%out];", 0xffffff80},
	{"st.global.u32 [%out], -2; ld.global.s32 %d0, [%out];", 0xfffffffffffffffe},
	{"st.global.v2.u16 [%out+4], {1, 2}; add.u64 %d1, %out, 8; ld.global.u32 %r0, [%d1+-4];", 0x20001},
	{".shared .b32 s[2]; st.shared.u32 [s+4], 9; cvta.shared.u64 %d1, s; ld.u32 %r0, [%d1+4];", 9},
	{".shared .b32 s; cvta.shared.u64 %d1, s; st.u32 [%d1], 9; cvta.to.shared.u64 %d1, %d1; ld.shared.u32 %r0, [%d1];", 9},
	{"red.global.min.s32 [%out], -5; atom.global.max.u32 %r1, [%out], 7; atom.global.exch.b32 %r0, [%out], 1;", 0xfffffffb},
	{"red.global.add.u64 [%out], -1; red.global.add.u64 [%out], 3; atom.global.or.b64 %d0, [%out], 1;", 2},
	{"atom.cas.b64 %d1, [%out], 0, 5; atom.cas.b64 %d1, [%out], 0, 6; ld.u64 %d0, [%out];", 5},
}

// storeResult appends the store of a case's result.
func storeResult(code string) string {
	named := regexp.MustCompile(`%[drhfp]0`).FindAllString(code, -1)
	return code + "\nst.global.u64 [%out], 0;\n" + map[string]string{
		"%d0": "st.global.b64 [%out], %d0;",
		"%r0": "cvt.u64.u32 %d0, %r0; st.global.b64 [%out], %d0;",
		"%h0": "st.global.b16 [%out], %h0;",
		"%f0": "st.global.f32 [%out], %f0;",
		"%p0": "@%p0 st.global.b8 [%out], 1;",
	}[named[len(named)-1]]
}

func TestValues(t *testing.T) {
	for _, c := range valueCases {
		out := launch{threads: 1, out: 2}.run(t, parseKernel(t, 80, storeResult(c.code)))
		assert.Equal(t, c.want, uint64(out[1])<<32|uint64(out[0]), c.code)
	}
}

func TestFMARoundsOnce(t *testing.T) {
	const n = 1024
	k := parseKernel(t, 75, `
		ld.global.f32 %f0, [%in]; ld.global.f32 %f1, [%in+4096]; ld.global.f32 %f2, [%in+8192];
		fma.rn.f32 %f2, %f0, %f1, %f2;
		st.global.f32 [%out], %f2;`)
	rng := rand.New(rand.NewPCG(1, 2))
	in, want := make([]uint32, 3*n), make([]uint32, n)
	twiceDiffers := 0
	for i := range n {
		// The product is close to half a unit in the last place of c, which may be subnormal.
		scale, e := rng.IntN(200)-150, float64(rng.IntN(4))/(1<<23)
		a := float32(math.Ldexp(1+e, scale/2))
		b := float32(math.Ldexp(1-e, scale-scale/2) * float64(1-2*rng.IntN(2)))
		c := float32(math.Ldexp(float64(1<<22+rng.IntN(3<<22)), scale+1) * float64(1-2*rng.IntN(2)))
		in[i], in[n+i], in[2*n+i] = math.Float32bits(a), math.Float32bits(b), math.Float32bits(c)

		sum := new(big.Float).SetPrec(1000).Mul(big.NewFloat(float64(a)), big.NewFloat(float64(b)))
		once, _ := sum.Add(sum, big.NewFloat(float64(c))).Float32()
		want[i] = math.Float32bits(once)
		if once != float32(float64(a)*float64(b)+float64(c)) {
			twiceDiffers++
		}
	}
	require.Greater(t, twiceDiffers, n/10)
	assert.Equal(t, want, launch{threads: n, in: in, out: n}.run(t, k))
}
