package backend

// Scatterer is a Core that takes gradients back through lists of rows in its own memory, so that neither need travel.
// The host never stands in for it: a caller downloads the list instead. Lists are contiguous int32, with a negative
// entry for no row. Its Gather takes int32 too.
type Scatterer interface {
	// GroupOfRows sets dst to the group of each row.
	GroupOfRows(dst Matrix, g Groups) error
	// ScatterSum sets dst[g] to the sum of the rows src[i] for which groupOf[i,k] is g. shares, if it is present, is
	// contiguous, with a factor for each entry of groupOf. It adds in float64, in the order of the rows.
	ScatterSum(dst, src, groupOf, shares Matrix) error
	// ScatterGradient sets dx to the gradient of x, where y is its reduction by groupOf, which has one column.
	// That of a maximum goes to the first row that holds it.
	ScatterGradient(dx, dy, x, y, groupOf Matrix, r Reduction) error
	// MaxPoolGradient sets dx to the gradient of x in a Pool through m. It goes to the first position that holds the maximum.
	MaxPoolGradient(dx, dy, x Matrix, m, inverse Map) error
}
