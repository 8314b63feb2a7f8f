package model

// SetPiecePoints lets a small cloud be relayed, and reports whether the model can be.
func (m *Model) SetPiecePoints(points int) bool {
	m.mostInPiece = int64(points)
	return m.split != nil
}
