package channels

// plane is measured from the lowest point of its square.
type plane struct{ height, slopeX, slopeY float32 }

// at returns the plane's height at p.
func (q plane) at(lowest, p *[3]float64) float64 {
	return lowest[2] + float64(q.height) + float64(q.slopeX)*(p[0]-lowest[0]) + float64(q.slopeY)*(p[1]-lowest[1])
}

// nearness weights the squares around.
var nearness = [9]float64{1, 2, 1, 2, 4, 2, 1, 2, 1}

// fitPlane is weighted least squares. It is repeated with less weight on what lies above the plane, since
// that is a roof or a tree more often than it is ground.
func (s *square) fitPlane(squares []square, around *[9]int32, side float64) plane {
	const rounds = 3
	type sample struct{ x, y, z, nearness, weight float64 }
	samples := make([]sample, 0, len(around))
	for k, i := range around {
		if p := &squares[i].lowest; i != 0 {
			samples = append(samples, sample{p[0] - s.lowest[0], p[1] - s.lowest[1], p[2] - s.lowest[2], nearness[k], nearness[k]})
		}
	}
	if len(samples) == 1 {
		return plane{}
	}
	perTolerance := 1 / (0.5 + side/16)
	damping := side * side / 256 // levels a plane whose points are all in a line
	for round := 1; ; round++ {
		var total, x, y, z, xx, xy, yy, xz, yz float64
		for _, p := range samples {
			wx, wy := p.weight*p.x, p.weight*p.y
			total, x, y, z = total+p.weight, x+wx, y+wy, z+p.weight*p.z
			xx, xy, yy = xx+wx*p.x, xy+wx*p.y, yy+wy*p.y
			xz, yz = xz+wx*p.z, yz+wy*p.z
		}
		share := 1 / total
		x, y, z = x*share, y*share, z*share
		xx, xy, yy = xx*share-x*x+damping, xy*share-x*y, yy*share-y*y+damping
		xz, yz = xz*share-x*z, yz*share-y*z
		inverse := 1 / (xx*yy - xy*xy)
		slopeX, slopeY := (xz*yy-yz*xy)*inverse, (yz*xx-xz*xy)*inverse
		height := z - slopeX*x - slopeY*y
		fitted, highest := plane{float32(height), float32(slopeX), float32(slopeY)}, 0.0
		if round == rounds {
			return fitted
		}
		for i := range samples {
			p := &samples[i]
			above := max(p.z-height-slopeX*p.x-slopeY*p.y, 0) * perTolerance
			p.weight, highest = p.nearness/(1+above*above), max(highest, above)
		}
		if highest < 0.5 { // as on open ground, where another round would change little
			return fitted
		}
	}
}
