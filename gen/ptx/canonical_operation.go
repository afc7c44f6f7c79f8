package ptx

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// operation is a statement in the one spelling that Canonicalize uses for its synonyms.
type operation struct {
	opcode              string
	modifiers, operands []string
	// isMirrored is set if the comparison was replaced by its converse, so the sources must be swapped.
	isMirrored bool
}

// defaultModifiers lists the modifiers that the PTX ISA assumes if they are
// absent. The first matching pattern applies.
var defaultModifiers = []struct{ patterns, modifiers string }{
	{"ld", "weak ca L1::evict_normal"},
	{"st", "weak wb L1::evict_normal"},
	{"red.async", ""},
	{"atom red", "relaxed gpu"},
	{"multimem.ld_reduce multimem.st", "weak"},
	{"multimem.red", "relaxed sys"},
	{"fence", "acq_rel"},
	{"mbarrier.arrive mbarrier.arrive_drop", "release cta"},
	{"mbarrier.test_wait mbarrier.try_wait", "acquire cta"},
	{"mbarrier.expect_tx mbarrier.complete_tx", "relaxed cta"},
	{"barrier.cluster.arrive", "release"},
	{"barrier.cluster.wait", "acquire"},
	{"bar barrier", "cta"},
	{"wmma", "aligned"},
	{"cp.tensor", "tile cta_group::1"},
	{"tcgen05.mma.ws", "collector::b0::discard"},
	{"tcgen05.mma", "collector::a::discard"},
}

// The instructions whose result does not depend on the signedness of an integer
// type unless they saturate, and those that only move the bits of any type.
const (
	signAgnosticPatterns = "add sub addc subc mul.lo mad.lo madc.lo setp.eq setp.ne atom.add red.add redux.add " +
		"multimem.ld_reduce.add multimem.red.add"
	bitMovePatterns = "mov selp st ld ldu"
)

func (s *Statement) matchesAnyPattern(patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), s.MatchesPattern)
}

var (
	unsignedComparisons = map[string]string{"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
	converseComparisons = map[string]string{"gt": "lt", "ge": "le", "gtu": "ltu", "geu": "leu"}
)

// normalizeOperation returns the canonical opcode and modifiers of s.
// destinationBits is the width of its destination register, or 0 if unknown.
func normalizeOperation(s *Statement, destinationBits int) operation {
	op := operation{opcode: s.Opcode}
	var defaults []string
	for _, row := range defaultModifiers {
		if s.matchesAnyPattern(row.patterns) {
			defaults = strings.Fields(row.modifiers)
			break
		}
	}
	for _, modifier := range s.Modifiers {
		switch {
		case slices.Contains(defaults, modifier):
			continue
		case modifier == "shared::cta":
			modifier = "shared"
		case s.Opcode == "membar" && modifier == "gl":
			modifier = "gpu"
		case IsType(modifier):
			modifier = normalizeType(s, modifier, destinationBits)
		case s.Opcode == "setp" || s.Opcode == "set":
			modifier = cmp.Or(unsignedComparisons[modifier], modifier)
			if converse, found := converseComparisons[modifier]; found {
				modifier, op.isMirrored = converse, true
			}
		}
		op.modifiers = append(op.modifiers, modifier)
	}
	switch {
	case s.Opcode == "bar" && !s.HasModifier("warp"):
		op.opcode, op.modifiers = "barrier", append(op.modifiers, "aligned")
	case s.MatchesPattern("membar.proxy"):
		op.opcode = "fence"
	case s.Opcode == "membar":
		op.opcode, op.modifiers = "fence", append(op.modifiers, "sc")
	case s.matchesAnyPattern("mad.rn mad.rz mad.rm mad.rp"):
		op.opcode = "fma"
	}
	// The table does not say which modifiers of an unknown instruction are positional.
	if s.IsKnown() {
		slices.SortStableFunc(op.modifiers, func(a, b string) int { return cmp.Compare(getSortKey(a), getSortKey(b)) })
	}
	return op
}

// getSortKey is equal for modifiers whose relative order selects the operand that they apply to.
func getSortKey(modifier string) string {
	switch {
	case IsType(modifier):
		return "~type"
	case IsStateSpace(modifier):
		return "~space"
	case modifier == "row" || modifier == "col":
		return "~layout"
	case strings.HasPrefix(modifier, "L2::evict_"):
		return "~priority"
	}
	return modifier
}

// normalizeType returns the untyped ".bN" for a type of which s uses only the width.
func normalizeType(s *Statement, typeName string, destinationBits int) string {
	kind, width := typeName[0], typeName[1:]
	isInteger, bits := kind == 's' || kind == 'u', GetScalarBits(typeName)
	// A signed load extends its value to the width of the register.
	signExtends := kind == 's' && s.matchesAnyPattern("ld ldu") && bits < 64 && bits != destinationBits
	if isInteger && !s.HasModifier("sat") && s.matchesAnyPattern(signAgnosticPatterns) ||
		(isInteger || kind == 'f') && bits > 0 && !signExtends && s.matchesAnyPattern(bitMovePatterns) {
		return "b" + width
	}
	return typeName
}

// orderOperands puts the sources of a mirrored or commutative operation in canonical order.
func (op *operation) orderOperands(s *Statement) {
	if op.isMirrored && len(op.operands) > 2 {
		op.operands[1], op.operands[2] = op.operands[2], op.operands[1]
	}
	// Sources of different types do not commute, and a video selector can refer to either source.
	hasMixedSources := len(slices.Compact(s.FilterModifiers(IsType))) > 1 && !s.matchesAnyPattern("set fma")
	hasSelector := strings.HasPrefix(s.Opcode, "v") && slices.ContainsFunc(s.Operands, func(o Operand) bool { return strings.ContainsAny(string(o), ".-") })
	if hasMixedSources || hasSelector {
		return
	}
	var indexes []int
	var sources []string
	for _, index := range s.CommutingOperands {
		if index < len(op.operands) {
			indexes, sources = append(indexes, index), append(sources, op.operands[index])
		}
	}
	slices.Sort(sources)
	for i, index := range indexes {
		op.operands[index] = sources[i]
	}
}

// getLiteralType returns the type that a literal has as the operand at index, or "" if unknown.
func getLiteralType(s *Statement, index int) string {
	types := s.FilterModifiers(IsType)
	isLast := index == len(s.Operands)-1
	switch {
	case s.Operands[index].IsAddress():
		return ""
	case isLast && s.matchesAnyPattern("shl shr shfl.sync vote.sync match.sync redux.sync elect.sync bar.warp"):
		// A shift amount or a member mask.
		return "u32"
	case len(types) == 0, isLast && s.matchesAnyPattern("mad.wide ld.L2::cache_hint st.L2::cache_hint atom.L2::cache_hint red.L2::cache_hint"):
		return ""
	case len(slices.Compact(types)) == 1 || s.matchesAnyPattern("cvt set"):
		return s.FilterModifiers(IsType)[len(types)-1]
	}
	return ""
}

// normalizeLiteral returns the bits of a number of type typeName, in decimal. Other text is returned as it is.
func normalizeLiteral(text string, isNegated bool, typeName string) string {
	bits := GetScalarBits(typeName)
	if value, err := strconv.ParseUint(strings.TrimSuffix(text, "U"), 0, 64); err == nil {
		if isNegated {
			if value = -value; 1 < bits && bits < 64 && int64(value) >= -1<<(bits-1) {
				value &= 1<<bits - 1
			}
		}
		return strconv.FormatUint(value, 10)
	}
	value, isFloat := parseFloat(text)
	if isNegated {
		text, value = "-"+text, -value
	}
	switch {
	case !isFloat || math.IsNaN(value):
		return text
	case bits == 32:
		return strconv.FormatUint(uint64(math.Float32bits(float32(value))), 10)
	case bits == 64:
		return strconv.FormatUint(math.Float64bits(value), 10)
	}
	return strconv.FormatFloat(value, 'x', -1, 64)
}

// parseFloat parses a decimal, "0f" or "0d" floating-point literal.
func parseFloat(text string) (value float64, ok bool) {
	text = strings.ToLower(text)
	if digits, found := strings.CutPrefix(text, "0f"); found {
		bits, err := strconv.ParseUint(digits, 16, 32)
		return float64(math.Float32frombits(uint32(bits))), err == nil
	}
	if digits, found := strings.CutPrefix(text, "0d"); found {
		bits, err := strconv.ParseUint(digits, 16, 64)
		return math.Float64frombits(bits), err == nil
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}
