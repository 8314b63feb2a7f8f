// Package ptx parses the PTX that nvcc emits for compute_75 and compute_80, and
// runs it on the host. It lets tests run the kernels that ship without a GPU, and
// is stricter than one: what a card would let pass by luck is an error here.
//
// # Design
//
// [Parse] decodes each instruction once, through the table in opcodes.go. An
// opcode, modifier or directive that it does not know is a [SyntaxError], and so
// is an instruction that the module's target lacks. There are no calls, textures,
// bulk copies, floating-point atomics, or local, constant or dynamic shared
// memory, and only the approximate arithmetic that exp, tanh, erfc and log1p need.
//
// A [Machine] runs one launch at a time, on one goroutine. A register is a row of
// 32 lanes, and an instruction runs for all the lanes of a warp that have reached
// it. Lanes that have diverged run lowest address first, which brings them back
// together. A few blocks are resident at once. The seed decides the order of the
// blocks, which warp has the next turn, at which global access a turn ends, and
// when some lanes run ahead of the rest of their warp.
//
// # What is checked
//
// Each of these stops the launch with a [Fault]:
//
//   - an access that is misaligned, or outside its allocation or shared array
//   - a read of a global or shared byte that was never written
//   - two threads that use one shared byte with no barrier between them, unless
//     both read or both are atomic; this does not depend on the schedule
//   - a use of the bytes that a cp.async writes, before its thread has waited for it
//   - a barrier that some threads of the block do not reach
//   - a vote, shuffle or matrix instruction that one of its lanes does not reach
//   - integer division by zero, a trap, or a block that does not end
//
// Threads must meet at one and the same instruction, and a lane that has exited is
// not excused, although a card allows both in some cases.
//
// A launch that a card would refuse is a [LaunchError].
//
// # Blind spots
//
//   - Speed. Nothing here says how fast a kernel is on a card.
//   - Weak memory ordering. Every write is seen at once by all threads, so a missing
//     fence, or a stale value from ld.global.nc, goes unnoticed.
//   - Races in global memory show only as wrong results, under some seeds.
//   - A warp barrier orders its lanes after their whole warp, whatever its mask.
//   - A register that was never written holds a stale value, and may be read.
//   - Last bits. mma rounds each sum once, approximate instructions are exact, and
//     ptxas may fuse a mul and an add that have no rounding modifier, which are kept apart here.
//   - The semantics follow NVIDIA's PTX ISA manual, not a card. A misreading that
//     a kernel shares passes.
package ptx
