package simulate

import (
	"math"
	"math/rand/v2"
)

// purpose keeps the random streams of one seed apart.
type purpose uint64

const (
	forTerrain purpose = iota
	forBlock
	forPulse
	forOptions
)

// dice is a generator that is cheap to restart. Each block and each pulse has
// its own stream, so none depends on which others were visited before it.
type dice struct {
	*rand.Rand
	source *rand.PCG
	seed   uint64
}

func newDice(seed uint64, p purpose) dice {
	source := new(rand.PCG)
	d := dice{rand.New(source), source, scramble(scramble(seed) + uint64(p))}
	d.restart(0, 0)
	return d
}

// restart moves to the start of the stream for item (i, j).
func (d dice) restart(i, j int) {
	hi := scramble(d.seed + uint64(i))
	d.source.Seed(hi, scramble(hi+uint64(j)))
}

func (d dice) between(lo, hi float64) float64 { return lo + (hi-lo)*d.Float64() }

// byRatio is as likely to lie between 1 and 2 as between 10 and 20.
func (d dice) byRatio(lo, hi float64) float64 { return lo * math.Pow(hi/lo, d.Float64()) }

func (d dice) chance(p float64) bool { return d.Float64() < p }

// scramble is one step of SplitMix64. PCG streams with nearby seeds are
// correlated, so indices go through it first.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
