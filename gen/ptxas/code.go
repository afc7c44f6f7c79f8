package ptxas

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Code summarizes the machine code of a kernel.
type Code struct {
	// Digest is equal for kernels with equal code.
	Digest string
	// InstructionCount excludes the padding.
	InstructionCount int
	// HasSubroutine is set if ptxas expands an instruction to a call, and
	// HasPredication if any instruction, such as a branch, is conditional.
	HasSubroutine, HasPredication bool
	// LoadedSlots lists the input slots whose offset occurs in the code. See Probe.
	LoadedSlots []int
}

// The layout of an instruction on every architecture from sm_70.
const (
	instructionSize = 16
	// The guard is the high half of this byte, and alwaysTrue is no guard.
	guardByteIndex, alwaysTrue = 1, 7
	// A load's 24-bit offset is the top of the first 64-bit word.
	offsetShift = 40
)

// summarizeCubin returns the code of the kernels k0 to k<kernelCount-1>.
func summarizeCubin(path string, kernelCount int) ([]Code, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	functionCounts := map[elf.SectionIndex]int{}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			functionCounts[symbol.Section]++
		}
	}
	codes := make([]Code, kernelCount)
	for sectionIndex, section := range file.Sections {
		number, isKernel := strings.CutPrefix(section.Name, ".text.k")
		index, err := strconv.Atoi(number)
		if !isKernel || err != nil || index >= kernelCount {
			continue
		}
		text, err := section.Data()
		if err != nil {
			return nil, err
		}
		codes[index] = summarizeText(text)
		codes[index].HasSubroutine = functionCounts[elf.SectionIndex(sectionIndex)] > 1
	}
	if index := slices.IndexFunc(codes, func(c Code) bool { return c.InstructionCount == 0 }); index >= 0 {
		return nil, fmt.Errorf("it has no code for kernel k%d", index)
	}
	return codes, nil
}

func summarizeText(text []byte) Code {
	digest := sha256.Sum256(text)
	code := Code{Digest: hex.EncodeToString(digest[:16])}
	for offset := 0; offset+instructionSize <= len(text); offset += instructionSize {
		instruction := text[offset : offset+instructionSize]
		if bytes.HasSuffix(text, instruction) {
			continue
		}
		code.InstructionCount++
		code.HasPredication = code.HasPredication || instruction[guardByteIndex]>>4 != alwaysTrue
		if address := int(binary.LittleEndian.Uint64(instruction)>>offsetShift) - inputOffset; 0 <= address && address < outputOffset-inputOffset {
			code.LoadedSlots = append(code.LoadedSlots, address/slotSize)
		}
	}
	return code
}
