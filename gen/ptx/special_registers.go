package ptx

import (
	"math"
	"strconv"
	"strings"
	"sync"
)

// SpecialRegister describes a predefined, read-only register.
type SpecialRegister struct {
	Bits       int
	Volatility Volatility
	// LegalValues are values that the register can have, with its extremes among
	// them. Where the bounds depend on the GPU, they are those of existing GPUs.
	LegalValues []int64
}

// Volatility says whether two reads by one thread can differ.
type Volatility uint8

// The volatilities.
const (
	Invariant Volatility = iota
	// ChangesOnPreemption registers identify the hardware that runs the thread.
	ChangesOnPreemption
	// Counter registers change continuously.
	Counter
)

var (
	all32BitValues = []int64{0, math.MaxInt32, math.MaxInt32 + 1, math.MaxUint32}
	all64BitValues = []int64{0, math.MaxInt64, math.MinInt64, -1}
)

var getSpecialRegisters = sync.OnceValue(func() map[string]*SpecialRegister {
	registers := map[string]*SpecialRegister{}
	define := func(names string, bits int, volatility Volatility, legalValues ...int64) {
		for name := range strings.FieldsSeq(names) {
			registers[name] = &SpecialRegister{bits, volatility, legalValues}
		}
	}
	define("%tid.x %tid.y", 32, Invariant, 0, 1023)
	define("%tid.z", 32, Invariant, 0, 63)
	define("%ntid.x %ntid.y", 32, Invariant, 1, 1024)
	define("%ntid.z", 32, Invariant, 1, 64)
	define("%ctaid.x %clusterid.x", 32, Invariant, 0, math.MaxInt32-1)
	define("%ctaid.y %ctaid.z %clusterid.y %clusterid.z", 32, Invariant, 0, 65534)
	define("%nctaid.x %nclusterid.x", 32, Invariant, 1, math.MaxInt32)
	define("%nctaid.y %nctaid.z %nclusterid.y %nclusterid.z", 32, Invariant, 1, 65535)
	// A cluster has at most 8 blocks portably, and 16 on request.
	define("%cluster_ctaid.x %cluster_ctaid.y %cluster_ctaid.z %cluster_ctarank", 32, Invariant, 0, 15)
	define("%cluster_nctaid.x %cluster_nctaid.y %cluster_nctaid.z %cluster_nctarank", 32, Invariant, 1, 16)
	for vector := range strings.FieldsSeq("%tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid %cluster_nctaid") {
		define(vector, 32, Invariant)
		define(vector+".w", 32, Invariant, 0)
		for i, component := range "xyzw" {
			registers[vector+"."+"rgba"[i:i+1]] = registers[vector+"."+string(component)]
		}
	}
	define("%is_explicit_cluster", 1, Invariant, 0, 1)
	define("%laneid", 32, Invariant, 0, 31)
	define("WARP_SZ", 32, Invariant, 32)
	define("%warpid", 32, ChangesOnPreemption, 0, 63)
	define("%nwarpid", 32, Invariant, 32, 64)
	define("%smid", 32, ChangesOnPreemption, 0, 131)
	define("%nsmid", 32, Invariant, 132)
	define("%lanemask_eq", 32, Invariant, 1, 1<<30, 1<<31)
	define("%lanemask_lt", 32, Invariant, 0, math.MaxInt32)
	define("%lanemask_le", 32, Invariant, 1, math.MaxInt32, math.MaxUint32)
	define("%lanemask_gt", 32, Invariant, 0, 1<<31, math.MaxUint32-1)
	define("%lanemask_ge", 32, Invariant, 1<<31, math.MaxUint32)
	define("%total_smem_size %aggr_smem_size %dynamic_smem_size", 32, Invariant, 0, 227<<10)
	define("%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap "+
		"%reserved_smem_offset_0 %reserved_smem_offset_1", 32, Invariant)
	define("%gridid", 64, Invariant, 1, math.MaxUint32+1)
	define("%current_graph_exec", 64, Invariant, 0, math.MaxUint32+1)
	define("%clock %clock_hi %globaltimer_lo %globaltimer_hi", 32, Counter, all32BitValues...)
	define("%clock64 %globaltimer", 64, Counter, all64BitValues...)
	for i := range 8 {
		define("%pm"+strconv.Itoa(i), 32, Counter, all32BitValues...)
		define("%pm"+strconv.Itoa(i)+"_64", 64, Counter, all64BitValues...)
	}
	for i := range 32 {
		define("%envreg"+strconv.Itoa(i), 32, Invariant, all32BitValues...)
	}
	return registers
})

// FindSpecialRegister returns the register with a name such as "%tid.x", or nil.
// A constant operand in the name, as in "%pm$1", is taken to be 0.
func FindSpecialRegister(name string) *SpecialRegister {
	if prefix, suffix, hasReference := strings.Cut(name, "$"); hasReference {
		name = prefix + "0" + strings.TrimLeft(suffix, "0123456789")
	}
	return getSpecialRegisters()[name]
}

// ListLegalResults returns values that the first destination can have when the
// sources are unconstrained, with its extremes among them, or nil if unknown.
func (s *Statement) ListLegalResults() []int64 {
	types := s.FilterModifiers(IsType)
	bits := int64(32)
	if len(types) > 0 {
		bits = int64(GetScalarBits(types[len(types)-1]))
	}
	switch {
	case s.Opcode == "popc" || s.Opcode == "clz":
		return []int64{0, bits}
	case s.Opcode == "bfind" && strings.HasPrefix(strings.Join(types, ""), "s") && !s.HasModifier("shiftamt"):
		return []int64{0, bits - 2, math.MaxUint32}
	case s.Opcode == "bfind" || s.Opcode == "fns":
		return []int64{bits - 1, math.MaxUint32}
	case s.Opcode == "activemask" || s.MatchesPattern("match.any"):
		return []int64{1, math.MaxInt32, 1 << 31, math.MaxUint32}
	case s.MatchesPattern("vote.ballot") || s.MatchesPattern("match.all"):
		return all32BitValues
	case s.Opcode == "elect":
		return []int64{0, 31}
	case s.Traits&Exchange != 0 && s.HasModifier("popc"):
		return []int64{0, 1024}
	case s.Opcode == "getctarank":
		return []int64{0, 15}
	case s.MatchesPattern("mbarrier.pending_count"):
		return []int64{1, 1<<20 - 1}
	}
	return nil
}
