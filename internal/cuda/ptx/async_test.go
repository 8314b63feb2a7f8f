package ptx

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each of 64 threads copies its word twice, in two groups, and reads the opposite thread's. The second copy has one byte.
const twoCopies = `
	.shared .align 4 .b8 words[512];
	mov.u32 %r0, words; mad.lo.u32 %r1, %t, 4, %r0; mad.lo.s32 %r2, %t, -4, %r0;
	cp.async.ca.shared.global [%r1], [%in], 4;
	cp.async.commit_group; // first
	cp.async.ca.shared.global [%r1+256], [%in], 4, 1;
	cp.async.commit_group; // second
	cp.async.wait_group 1;
	bar.sync 0; // first
	ld.shared.u32 %r3, [%r2+252];
	cp.async.wait_all;
	bar.sync 0; // second
	ld.shared.u32 %r4, [%r2+508];
	add.u32 %r3, %r3, %r4; st.global.u32 [%out], %r3;`

func TestAnAsynchronousCopyNeedsItsWaitAndABarrier(t *testing.T) {
	l := launch{blocks: 6, threads: 64, out: 64, in: tabulate(64, func(i int) int { return 0x500 + i })}
	assert.Equal(t, tabulate(64, func(i int) int { return 0x500 + 2*(63-i) }), l.run(t, parseKernel(t, 80, twoCopies)))
	for _, planted := range []struct {
		right, wrong string
		want         Kind
	}{
		{"cp.async.wait_group 1;", "", Race},
		{"cp.async.wait_group 1;", "cp.async.wait_group 2;", Race},
		{"cp.async.commit_group; // second", "", Race},
		{"cp.async.wait_all;", "", Race},
		{"cp.async.wait_all;", "ld.shared.u32 %r4, [%r1+256]; cp.async.wait_all;", Race},
		{"bar.sync 0; // second", "", Race},
		{"[%in], 4, 1", "[%in], 4, 5", OutOfBounds},
		{"[%in], 4, 1", "[%in+2], 4, 1", Misaligned},
	} {
		_, err := l.try(t, parseKernel(t, 80, strings.Replace(twoCopies, planted.right, planted.wrong, 1)))
		require.ErrorIs(t, err, planted.want, "%+v", planted)
	}
	_, err := Parse(source(75, twoCopies))
	require.ErrorContains(t, err, "needs sm_80")
}

func TestTF32RoundsTiesAwayFromZero(t *testing.T) {
	k := parseKernel(t, 80, "ld.global.f32 %f0, [%in]; cvt.rna.tf32.f32 %r0, %f0; st.global.u32 [%out], %r0;")
	l := launch{threads: 4, out: 4, in: []uint32{0x3F800FFF, 0x3F801000, 0xBF801000, 0x7F800000}}
	assert.Equal(t, []uint32{0x3F800000, 0x3F802000, 0xBF802000, 0x7F800000}, l.run(t, k))
}
