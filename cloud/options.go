package cloud

import (
	"context"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/store"
)

// ReadOption settles something that a file does not say. A format ignores those that do
// not apply to it.
type ReadOption func(*readConfig)

type readConfig struct {
	pointfile.Options
	ctx   context.Context
	store store.Store
	units Units
}

// WithStore says where the names of a file, its labels and its waveforms are looked up. The default is [store.Files].
func WithStore(s store.Store) ReadOption { return func(c *readConfig) { c.store = s } }

// WithColumns sets the number of values for each point of a headerless file, and says that
// a file which is nothing else is one. The default is 4, or 5 for a name that ends in
// .pcd.bin, unless the values show otherwise.
func WithColumns(n int) ReadOption { return func(c *readConfig) { c.Columns = n } }

// WithNames names the columns of a text, .npy or headerless file, or the properties of PLY
// vertices that have lists. They must include x, y and z. The name "_" leaves a column out.
func WithNames(names ...string) ReadOption { return func(c *readConfig) { c.Names = names } }

// WithDelimiter sets what separates the values of a text file. A space stands for any run of blanks.
func WithDelimiter(delimiter rune) ReadOption { return func(c *readConfig) { c.Delimiter = delimiter } }

// WithDecimal sets the decimal mark of a text file, or an ASCII PLY or PCD: '.' or ','.
func WithDecimal(mark rune) ReadOption { return func(c *readConfig) { c.Decimal = mark } }

// WithSkipLines ignores the first lines of a text file.
func WithSkipLines(n int) ReadOption { return func(c *readConfig) { c.SkipLines = n } }

// WithContext stops reading when ctx is done.
func WithContext(ctx context.Context) ReadOption { return func(c *readConfig) { c.ctx = ctx } }

// WithMaxMemory makes a cloud that is read whole, from a file or a stream, an [ErrTooLarge] before
// it takes more bytes than this. So is a compressed PCD, even in chunks. The default is what is
// available to the process.
func WithMaxMemory(bytes int64) ReadOption { return func(c *readConfig) { c.MaxMemory = bytes } }

// WithThreads limits the goroutines that decode LAZ and text, and that write the cloud as LAZ.
// By default there is one for each core.
func WithThreads(n int) ReadOption { return func(c *readConfig) { c.Threads = n } }
