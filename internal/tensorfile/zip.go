package tensorfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// zipMagic begins the header of a member, and so an archive.
const zipMagic = "PK\x03\x04"

// isTorchZip goes by the name of the first member, to tell torch.save's
// archives from others, such as NumPy's.
func isTorchZip(head []byte) bool {
	const lengthAt, nameAt = 26, 30
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte(zipMagic)) {
		return false
	}
	end := nameAt + int(binary.LittleEndian.Uint16(head[lengthAt:]))
	_, name, _ := strings.Cut(string(head[nameAt:min(end, len(head))]), "/")
	switch name {
	case "data.pkl", "constants.pkl", "version", "byteorder", ".format_version", ".data/version":
		return true
	}
	key, isStorage := strings.CutPrefix(name, "data/")
	return isStorage && key != "" && strings.Trim(key, "0123456789") == ""
}

// An archive is the zip file that torch.save has written since version 1.6. One
// folder holds data.pkl, and each storage as data/<key>.
type archive struct {
	src     source
	folder  string
	members map[string]*zip.File
}

func listZip(src source, _ []byte) (File, error) {
	a, err := openArchive(src)
	if err != nil {
		return File{}, err
	}
	c := checkpoint{storage: func(key string) (blob, error) {
		return a.blob("data/"+key, inflationLimit(src.size))
	}}
	if a.has("byteorder") {
		order, err := a.read("byteorder", 64)
		if err != nil {
			return File{}, err
		}
		if c.bigEndian = string(order) == "big"; !c.bigEndian && string(order) != "little" {
			return File{}, corrupt("the byte order %s is unknown", quote(string(order)))
		}
	}
	// A byte of pickle can become a hundred in memory, so it may inflate less
	// than a storage.
	pickle, err := a.read("data.pkl", 256<<10+16*src.size)
	if err != nil {
		return File{}, err
	}
	if c.root, err = newUnpickler(bytes.NewReader(pickle), int64(len(pickle))).load(); err != nil {
		return File{}, err
	}
	tensors, err := c.tensors(src.size)
	return File{Format: "pytorch", Tensors: tensors}, err
}

func openArchive(src source) (*archive, error) {
	r, err := zip.NewReader(src, src.size)
	// Nothing is extracted, so no name is a danger.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged("the zip archive", err)
	}
	a := &archive{src: src, members: make(map[string]*zip.File, len(r.File))}
	for _, f := range r.File {
		if a.members[f.Name] != nil {
			return nil, corrupt("the zip archive has two members named %s", quote(f.Name))
		}
		a.members[f.Name] = f
		if folder, name, _ := strings.Cut(f.Name, "/"); name == "data.pkl" && a.folder == "" {
			a.folder = folder + "/"
		}
	}
	switch {
	case a.folder == "":
		return nil, unsupported("it is a zip archive with no data.pkl, so not a checkpoint from torch.save")
	case a.has("constants.pkl"):
		return nil, unsupported("it is a TorchScript archive; save torch.jit.load(path).state_dict() with torch.save")
	}
	return a, nil
}

func (a *archive) has(name string) bool { return a.members[a.folder+name] != nil }

// blob finds a member, which may inflate to no more than limit bytes.
func (a *archive) blob(name string, limit int64) (blob, error) {
	f := a.members[a.folder+name]
	if f == nil {
		return blob{}, corrupt("the zip archive has no member %s", quote(name))
	}
	offset, err := f.DataOffset()
	if err != nil {
		return blob{}, damaged("the member "+quote(name), err)
	}
	const encrypted = 1
	packed, size := f.CompressedSize64, f.UncompressedSize64
	switch {
	case f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate:
		return blob{}, unsupported("the member %s is encrypted, or compressed by a method other than deflate", quote(name))
	case offset < 0 || offset > a.src.size || packed > uint64(a.src.size-offset):
		return blob{}, corrupt("the member %s claims %d bytes at offset %d, but the file has %d", quote(name), packed, offset, a.src.size)
	case packed != size && (f.Method == zip.Store || packed == 0):
		return blob{}, corrupt("the member %s claims %d bytes, but holds %d", quote(name), size, packed)
	case size > uint64(limit):
		return blob{}, unsupported("the member %s would inflate to %d bytes, out of proportion to a file of %d; store it uncompressed", quote(name), size, a.src.size)
	}
	b := blob{src: a.src, offset: offset, size: int64(size), crc: f.CRC32}
	if f.Method == zip.Deflate {
		b.deflated = int64(packed)
	}
	return b, nil
}

func (a *archive) read(name string, limit int64) ([]byte, error) {
	b, err := a.blob(name, limit)
	if err != nil {
		return nil, err
	}
	data, err := b.read(0, int(b.size))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}
