package laz

import "math"

// formatItems lists the items of each point format, without its extra bytes.
var formatItems = [...][]uint16{
	0:  {point10Item},
	1:  {point10Item, time10Item},
	2:  {point10Item, colour10Item},
	3:  {point10Item, time10Item, colour10Item},
	4:  {point10Item, time10Item, wave10Item},
	5:  {point10Item, time10Item, colour10Item, wave10Item},
	6:  {point14Item},
	7:  {point14Item, colour14Item},
	8:  {point14Item, infrared14Item},
	9:  {point14Item, wave14Item},
	10: {point14Item, infrared14Item, wave14Item},
}

// describe returns the "laszip encoded" record that parseScheme reads. Its items have the versions
// that every reader knows, which leaves out version 4.
func describe(format, recordSize, chunkPoints int) []byte {
	const pointwiseChunks, layeredChunks, arithmeticCoder = 2, 3, 0
	compressor, extraItem := uint16(pointwiseChunks), uint16(bytes10Item)
	if formatItems[format][0] == point14Item {
		compressor, extraItem = layeredChunks, bytes14Item
	}
	var items []byte
	for _, typ := range formatItems[format] {
		items = appendItem(items, typ, itemTypes[typ].size)
		recordSize -= itemTypes[typ].size
	}
	if recordSize > 0 {
		items = appendItem(items, extraItem, recordSize)
	}
	vlr := le.AppendUint16(nil, compressor)
	vlr = le.AppendUint16(vlr, arithmeticCoder)
	vlr = append(vlr, 3, 4, 3, 0) // the release of LASzip whose coding this is
	vlr = le.AppendUint32(vlr, 0) // options
	vlr = le.AppendUint32(vlr, uint32(chunkPoints))
	for range 2 { // neither a number nor an offset of special records, which hold an index
		vlr = le.AppendUint64(vlr, math.MaxUint64)
	}
	vlr = le.AppendUint16(vlr, uint16(len(items)/itemSize))
	return append(vlr, items...)
}

func appendItem(items []byte, typ uint16, size int) []byte {
	version := uint16(2)
	switch {
	case typ == wave10Item: // it has no other
		version = 1
	case typ >= point14Item:
		version = 3
	}
	items = le.AppendUint16(items, typ)
	items = le.AppendUint16(items, uint16(size))
	return le.AppendUint16(items, version)
}
