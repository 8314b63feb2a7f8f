package ptx

import (
	"math"
	"slices"
)

// How the schedule is mixed. Shorter turns would find few more faults, and cost time.
const (
	turnSteps = 1024 // the most instructions in a turn
	yieldOdds = 3    // a turn ends before one global access in this many
	leadOdds  = 8    // in one turn in this many, some lanes run ahead alone
	leadSteps = 32   // and for at most this long
)

// warp is up to 32 threads and their registers.
type warp struct {
	m     *Machine
	block *block
	first int // the thread in lane 0

	kernel *Kernel // whose constants are in regs
	regs   []row
	live   mask   // the lanes that exist and have not exited
	paths  []path // by pc; lanes that wait at a block barrier are in none
	synced row    // the time of each lane's last warp barrier
	async  [warpSize]asyncQueue
}

// path is the lanes of a warp that are about to run one instruction.
type path struct {
	pc    int
	lanes mask
	// awaited is the lanes that a collective instruction here still needs.
	awaited mask
}

func (w *warp) thread(lane uint) int { return w.first + int(lane) }

func (w *warp) fault(in *instr, lane uint, err error) error {
	return &Fault{
		Kernel: w.kernel.name, Line: in.line, Opcode: in.opcode,
		Block: w.block.id, Thread: w.thread(lane), Err: err,
	}
}

//go:norace
func (w *warp) start() {
	k := w.m.kernel
	if w.kernel != k {
		w.kernel = k
		if len(w.regs) < k.registers {
			w.regs = make([]row, k.registers)
		}
		for v, r := range k.constants {
			w.regs[r].fill(v, allLanes)
		}
	}
	for _, s := range k.specials {
		for l := range uint(warpSize) {
			w.regs[s.reg][l] = s.read(w, l)
		}
	}
	for l := range w.async {
		w.async[l].copies = w.async[l].copies[:0]
	}
	w.live = allLanes >> max(0, w.first+warpSize-w.m.threads)
}

// resume readies the whole warp to run from pc.
func (w *warp) resume(pc int) {
	w.paths = append(w.paths[:0], path{pc: pc, lanes: w.live})
	w.m.ready = append(w.m.ready, w)
}

// put adds lanes at pc. If others wait there, they all try again.
//
//go:norace
func (w *warp) put(pc int, lanes mask) *path {
	i := 0
	for i < len(w.paths) && w.paths[i].pc < pc {
		i++
	}
	if i < len(w.paths) && w.paths[i].pc == pc {
		lanes |= w.paths[i].lanes
	} else {
		w.paths = slices.Insert(w.paths, i, path{})
	}
	w.paths[i] = path{pc: pc, lanes: lanes}
	return &w.paths[i]
}

// take removes some of the lanes of a path, and returns them.
//
//go:norace
func (w *warp) take(i int, lanes mask) (int, mask) {
	p := w.paths[i]
	if w.paths[i].lanes &^= lanes; w.paths[i].lanes == 0 {
		w.paths = slices.Delete(w.paths, i, i+1)
	}
	return p.pc, p.lanes & lanes
}

// turn runs the warp for a while.
//
//go:norace
func (w *warp) turn() error {
	rng := w.m.rng
	if rng.IntN(leadOdds) == 0 {
		// Any path may lead, so a lane that spins cannot starve the one it waits for.
		i, some := rng.IntN(len(w.paths)), mask(rng.Uint32())
		if p := w.paths[i]; p.awaited == 0 && p.lanes&some != 0 {
			pc, lanes := w.take(i, some)
			_, err := w.run(pc, lanes, math.MaxInt, 1+rng.IntN(leadSteps))
			return err
		}
	}
	for steps := 1 + rng.IntN(turnSteps); steps > 0 && len(w.paths) > 0; {
		i := 0
		for w.paths[i].awaited != 0 {
			if i++; i == len(w.paths) {
				return w.stuck()
			}
		}
		pc, lanes := w.take(i, allLanes)
		meet := math.MaxInt
		if i < len(w.paths) {
			meet = w.paths[i].pc
		}
		var err error
		if steps, err = w.run(pc, lanes, meet, steps); err != nil {
			return err
		}
	}
	return nil
}

// run executes lanes from pc until they reach meet, change course or use up their
// steps, and puts them back. It returns the steps left in the turn.
//
//go:norace
func (w *warp) run(pc int, lanes mask, meet, steps int) (int, error) {
	code := w.kernel.code
	if w.block.steps > w.m.StepLimit {
		return 0, w.fault(&code[pc], lanes.first(), Runaway.errorf("the block has run %d instructions", w.block.steps))
	}
	for ; pc < meet && steps > 0; pc++ {
		in := &code[pc]
		if in.flow == global && w.m.rng.IntN(yieldOdds) == 0 {
			steps = 0
			break
		}
		steps--
		w.block.steps++

		active := lanes
		if in.guard != noReg {
			truth := w.regs[in.guard].truth()
			if in.negated {
				truth = ^truth
			}
			if active &= truth; active == 0 {
				continue
			}
		}
		if in.flow > global {
			if active != lanes {
				w.put(pc+1, lanes&^active)
			}
			return steps, w.steer(pc, active)
		}
		if err := in.exec(w, in, active); err != nil {
			return 0, err
		}
	}
	w.put(pc, lanes)
	return steps, nil
}

// steer executes an instruction after which lanes may not go straight on.
//
//go:norace
func (w *warp) steer(pc int, lanes mask) error {
	in := &w.kernel.code[pc]
	switch in.flow {
	case branch:
		w.put(in.target, lanes)
		return nil
	case exit:
		return w.block.exit(w, in, lanes)
	case barrier:
		return w.block.arrive(w, pc, lanes)
	default:
		return w.gather(pc, lanes)
	}
}

// gather executes a collective instruction if all its lanes are here, and otherwise
// has these wait.
//
//go:norace
func (w *warp) gather(pc int, lanes mask) error {
	in := &w.kernel.code[pc]
	members := w.members(in)
	p := w.put(pc, lanes)
	if p.lanes != lanes {
		return nil // these ran ahead and met others, so all try again together
	}
	for left := lanes; left != 0; {
		l := left.first()
		group := mask(members[l])
		if !group.has(l) {
			return w.fault(in, l, CollectiveMisuse.errorf("the mask %#08x leaves out its own lane", group))
		}
		for m := group & lanes; m != 0; m = m.rest() {
			if other := mask(members[m.first()]); other != group {
				return w.fault(in, l, CollectiveMisuse.errorf("the mask is %#08x, but %#08x in lane %d", group, other, m.first()))
			}
		}
		p.awaited |= group &^ lanes
		left &^= group
	}
	if p.awaited != 0 {
		return nil
	}
	w.take(slices.IndexFunc(w.paths, func(p path) bool { return p.pc == pc }), lanes)
	w.put(pc+1, lanes)
	return in.exec(w, in, lanes)
}

// stuck explains why every path is waiting for lanes that cannot come.
func (w *warp) stuck() error {
	p := w.paths[0]
	err := CollectiveMisuse.errorf("lane %d waits elsewhere", p.awaited.first())
	if gone := p.awaited &^ w.live; gone != 0 {
		err = CollectiveMisuse.errorf("lane %d has exited or was never launched", gone.first())
	}
	return w.fault(&w.kernel.code[p.pc], p.lanes.first(), err)
}
