package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// Neither avo nor Go's assembler knows VDPBF16PS. So VPDPWSSD, which has the same operands, holds its place until
// the registers have been chosen.
var standIn = regexp.MustCompile(`VPDPWSSD +[YZ](\d+), [YZ](\d+), ([YZ])(\d+)`)

func encodeBrainProducts(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = standIn.ReplaceAllFunc(text, func(line []byte) []byte {
		operands := standIn.FindStringSubmatch(string(line))
		w, _ := strconv.Atoi(operands[1])
		x, _ := strconv.Atoi(operands[2])
		sum, _ := strconv.Atoi(operands[4])
		length := map[string]int{"Y": 1, "Z": 2}[operands[3]]
		// The EVEX prefix has the registers' upper bits inverted.
		const escape, opcodeMap, prefixF3, opcode = 0x62, 2, 2, 0x52
		first := ^(sum>>3&1<<7|w>>4<<6|w>>3&1<<5|sum>>4<<4)&0xf0 | opcodeMap
		second := ^x&15<<3 | 1<<2 | prefixF3
		third := length<<5 | ^x>>4&1<<3
		registers := 3<<6 | sum&7<<3 | w&7
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x%02x; WORD $0x%02x%02x // VDPBF16PS %s",
			third, second, first, escape, registers, opcode, bytes.TrimSpace(line[len("VPDPWSSD"):]))
	})
	return os.WriteFile(path, text, 0o600)
}
