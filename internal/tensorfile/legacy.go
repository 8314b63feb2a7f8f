package tensorfile

import (
	"bytes"
	"encoding/binary"
	"io"
)

const (
	// legacyMagic is the pickled 80-bit number that opens the format.
	legacyMagic   = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
	legacyVersion = int64(1001)
)

func isLegacy(head []byte) bool {
	if len(head) < 2 || head[0] != opProto {
		return false
	}
	head = head[2:]
	if len(head) > 9 && head[0] == opFrame {
		head = head[9:]
	}
	return bytes.HasPrefix(head, []byte(legacyMagic))
}

// listLegacy reads what torch.save wrote before version 1.6: five pickles, then
// the storages, which are little-endian whatever machine wrote them.
func listLegacy(src source, _ []byte) (File, error) {
	const (
		magic = iota
		version
		machine
		root
		keys
	)
	u := newUnpickler(io.NewSectionReader(src, 0, src.size), src.size)
	var parts [keys + 1]any
	for i := range parts {
		var err error
		if parts[i], err = u.load(); err != nil {
			return File{}, err
		}
		if i == version && parts[i] != legacyVersion {
			return File{}, unsupported("its version of torch.save's old format is not %d", legacyVersion)
		}
	}
	storages, err := legacyStorages(src, u.pos, itemsOf(parts[keys]), u.references)
	if err != nil {
		return File{}, err
	}
	c := checkpoint{root: parts[root], storage: func(key string) (blob, error) {
		b, ok := storages[key]
		if !ok {
			return blob{}, corrupt("its storage %s is missing", quote(key))
		}
		return b, nil
	}}
	tensors, err := c.tensors(src.size)
	return File{Format: "pytorch", Tensors: tensors}, err
}

// legacyStorages finds the storages, which follow each other from an offset in
// the order of their keys. Each is a count of elements and then the elements,
// whose width is known only from a reference to it.
func legacyStorages(src source, offset int64, keys []any, references []reference) (map[string]blob, error) {
	described := map[string]storageRef{}
	for _, ref := range references {
		if at(ref, 0) == "module" { // the source code of a class
			continue
		}
		s, err := parseStorage(ref)
		if err != nil {
			return nil, err
		}
		if _, ok := described[s.key]; !ok {
			described[s.key] = s
		}
	}
	storages := make(map[string]blob, len(described))
	for _, item := range keys {
		key, _ := item.(string)
		s, ok := described[key]
		if !ok {
			return nil, corrupt("storage %s is listed twice, or never described", quote(key))
		}
		delete(described, key)
		prefix, err := src.read(offset, 8)
		if err != nil {
			return nil, err
		}
		offset += 8
		if got, want := binary.LittleEndian.Uint64(prefix), s.size/(s.dtype.bits()/8); got != uint64(want) {
			return nil, corrupt("storage %s has %d elements, but is described with %d", quote(key), got, want)
		}
		if int64(s.size) > src.size-offset {
			return nil, corrupt("truncated: storage %s needs %d bytes, but %d are left", quote(key), s.size, src.size-offset)
		}
		storages[key] = blob{src: src, offset: offset, size: int64(s.size)}
		offset += int64(s.size)
	}
	return storages, nil
}
