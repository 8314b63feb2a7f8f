package backend

import "time"

// Queue is a Core that works apart from the host, in memory of its own.
type Queue interface {
	// Mark returns the place after all the work so far. Give it to Unmark afterwards.
	Mark() (Mark, error)
	Unmark(m Mark)
	// Between returns the time from one mark to a later one, by the device's clock. It waits if it has to.
	Between(start, end Mark) (time.Duration, error)
	// Room returns the bytes that could be allocated now.
	Room() (int64, error)
	// Calls returns the totals since the device was opened.
	Calls() Calls
}

// Mark is a place in a Queue.
type Mark uintptr

// Calls counts what the host has asked of a Queue.
type Calls struct{ Launches, Waits, BytesUp, BytesDown int64 }

// NoClass stands for a row that is absent, has a NaN or has overflowed.
const NoClass = 255

// Classifier is a Core that takes classes where the rows are, so that those need not travel.
type Classifier interface {
	// Classify sets classes[i], uint8, to the first greatest column of src[rows[i]], which has fewer than NoClass.
	// confidences, if it is present, gets the softmax there, as float32. All but src are contiguous.
	Classify(classes, confidences, src, rows Matrix) error
}
