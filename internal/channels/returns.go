package channels

import "github.com/golattice/go-lattice/cloud"

// NoReturns is the note for a cloud whose [Binding.LacksReturns].
const NoReturns = "the cloud lacks return_number or number_of_returns, so each point counts as the only return of its pulse"

// returns reads which echo of its pulse each point is. In the zero value each is the only one.
type returns struct{ number, count Field }

func returnsOf(c *cloud.Cloud) returns {
	number, count := Optional(c, "return_number"), Optional(c, "number_of_returns")
	if !number.Present() || !count.Present() {
		return returns{}
	}
	return returns{number, count}
}

// at returns the number and the count of point i. Writers that know neither leave a 0 in one or both,
// and such a point is 1 of 1.
func (r *returns) at(i int) (number, count float64) {
	if !r.count.Present() {
		return 1, 1
	}
	number, count = r.number.At(i), r.count.At(i)
	if !(number >= 1 && count > 1) {
		return 1, 1
	}
	return number, count
}

// recorded reports whether any of so many points has a count of returns, and can be numbered by it.
func (r *returns) recorded(points int) bool {
	for i := 0; r.count.Present() && i < points; i++ {
		if count := r.count.At(i); count == 1 || count > 1 && r.number.At(i) >= 1 {
			return true
		}
	}
	return false
}

// feature returns one of the channels that come from returns.
func (r *returns) feature(k kind, i int) float64 {
	switch number, count := r.at(i); {
	case k == returnNumber:
		return number
	case k == returnCount:
		return count
	case k == lastReturn && number < count, k == onlyReturn && count > 1:
		return 0
	}
	return 1
}

// Echoes returns a function that says whether a point of c is the first return of its pulse, and the last.
func Echoes(c *cloud.Cloud) func(i int) (first, last bool) {
	r := returnsOf(c)
	return func(i int) (first, last bool) {
		number, count := r.at(i)
		return number == 1, number >= count
	}
}
