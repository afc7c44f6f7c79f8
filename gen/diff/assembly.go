package diff

import (
	"cmp"
	"slices"
	"strconv"

	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// assemblyNormalizer maps an assembly string to a key that is equal for equivalent strings.
type assemblyNormalizer func(text nvvm.Asm, call nvvm.Call) string

func removeWhitespace(text nvvm.Asm, _ nvvm.Call) string { return text.RemoveWhiteSpace() }

func canonicalizeAssembly(text nvvm.Asm, call nvvm.Call) string {
	operandBits := make([]int, call.CountOperands())
	for i := range operandBits {
		if t := call.GetOperandType(i); !t.IsPointer() {
			operandBits[i] = t.GetInfo().Bits
		}
	}
	return ptx.CanonicalizeProgram(string(text), operandBits)
}

// compareAssembly adds the first semantic change of the assembly, or else the first purely syntactic one.
func (c *comparison) compareAssembly(overlaps []*overlappingForms, before, after *nvvm.Intrinsic, shared ptx.SubtargetSet) {
	var syntacticChange *Change
	for _, r := range overlaps {
		change := c.findAssemblyChange(r, before, after, shared, removeWhitespace)
		if change == nil {
			continue
		}
		if changed := c.findAssemblyChange(r, before, after, shared, canonicalizeAssembly); changed != nil {
			// No call of an intrinsic without patterns or C++ compiled before.
			if c.Old.FromLLVM || before.HasGeneratedPatterns() || before.Custom {
				changed.Class = Behavior
			}
			c.addChange(*changed)
			return
		}
		syntacticChange = cmp.Or(syntacticChange, change)
	}
	if syntacticChange != nil {
		c.addChange(*syntacticChange)
	}
}

// findAssemblyChange returns the first pair of assembly strings whose keys differ on a shared subtarget, or nil.
// LLVM can have several for one subtarget, selected by options, so it is enough that one matches the spec's.
func (c *comparison) findAssemblyChange(r *overlappingForms, before, after *nvvm.Intrinsic, shared ptx.SubtargetSet, normalize assemblyNormalizer) *Change {
	intrinsics, baseSide := [2]*nvvm.Intrinsic{before, after}, 1
	// Forms under a gate that admits nothing also overlap, since their own gates are empty.
	if c.New.FromLLVM && !c.Old.FromLLVM || !c.hasLLVMSide() && len(after.Gate.GetTerms()) == 0 {
		baseSide = 0
	}
	computeKey := func(f gatedForm, side int) string {
		return normalize(r.substituteConstants(f.Asm, before, after), nvvm.Call{Intrinsic: intrinsics[side], Form: f.Form})
	}
	baseForms, otherForms := r.forms[baseSide], r.forms[1-baseSide]
	lacksAssembly := func(f gatedForm) bool { return !hasAssembly(f.Form) }
	if len(baseForms) == 0 || len(otherForms) == 0 || slices.ContainsFunc(baseForms, lacksAssembly) || slices.ContainsFunc(otherForms, lacksAssembly) {
		c.markIncomparable(nvvm.AsmAspect)
	}
	for _, a := range baseForms {
		if lacksAssembly(a) {
			continue
		}
		var differing []gatedForm
		unmatched := a.filterSubtargets(shared)
		for _, b := range otherForms {
			if lacksAssembly(b) || a.Asm == b.Asm || computeKey(a, baseSide) == computeKey(b, 1-baseSide) {
				unmatched = unmatched.SubtractSet(b.filterSubtargets(shared))
			} else {
				differing = append(differing, b)
			}
		}
		for _, b := range differing {
			if !b.filterSubtargets(unmatched).IsEmpty() {
				if baseSide == 0 {
					a, b = b, a
				}
				return new(Change{Class: Codegen, Field: "asm", Aspect: nvvm.AsmAspect}.withAssembly(b.Asm, a.Asm, before, after, c.Pair))
			}
		}
	}
	return nil
}

// substituteConstants replaces each operand that has a single value in s with that value.
func (s selectorValues) substituteConstants(asm nvvm.Asm, sides ...*nvvm.Intrinsic) nvvm.Asm {
	return nvvm.Asm(asm.SubstituteOperands(func(i int) string {
		if v, isBound := (&nvvm.Form{Bindings: s.constants}).GetBoundValue(i); isBound {
			return strconv.FormatInt(v, 10)
		}
		for _, in := range sides {
			if i < in.CountOperands() && in.GetOperand(i).ImmArgDomain.IsBounded() && in.GetOperand(i).ImmArgDomain.Min == in.GetOperand(i).ImmArgDomain.Max {
				return strconv.FormatInt(in.GetOperand(i).ImmArgDomain.Min, 10)
			}
		}
		return nvvm.FormatReference(i)
	}))
}

// compareFormsByIndex is the comparison for more than maxSelectorCombinations combinations
// of constants. Forms that do not match one to one count as a change of behavior.
func (c *comparison) compareFormsByIndex(before, after *nvvm.Intrinsic) {
	change := Change{Class: Codegen, Field: "forms", Aspect: nvvm.AsmAspect, Old: strconv.Itoa(len(before.Forms)), New: strconv.Itoa(len(after.Forms))}
	isEquivalent := func(a, b nvvm.Form) bool {
		a.Asm = nvvm.Asm(canonicalizeAssembly(a.Asm, nvvm.Call{Intrinsic: before, Form: &a}))
		b.Asm = nvvm.Asm(canonicalizeAssembly(b.Asm, nvvm.Call{Intrinsic: after, Form: &b}))
		return areFormsEqual(a, b)
	}
	if !slices.EqualFunc(before.Forms, after.Forms, isEquivalent) {
		change.Class, change.Note = Behavior, "the forms differ, and have too many combinations of constants to prove them equivalent"
	}
	c.addChange(change)
}
