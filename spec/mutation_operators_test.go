package spec_test

import (
	"fmt"
	"slices"
	"strings"

	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// mutant is a catalogue variant with one change.
type mutant struct {
	*nvvm.Intrinsic
	original *nvvm.Intrinsic
	// kind is one of mutationKinds, and change describes the edit.
	kind, change string
	// isEquivalent is set if the change provably leaves a correct definition.
	isEquivalent bool
}

// mutator collects the mutants of one variant.
type mutator struct {
	original *nvvm.Intrinsic
	// relatives are the catalogue's variants with the same instructions, apart from formats and scopes.
	relatives []*nvvm.Intrinsic
	mutants   []*mutant
}

var mutationKinds = []struct {
	name   string
	mutate func(*mutator)
}{
	{"effect", (*mutator).mutateEffect},
	{"attribute", (*mutator).mutateAttributes},
	{"gate", (*mutator).mutateGate},
	{"domain", (*mutator).mutateDomains},
	{"address space", (*mutator).mutateAddressSpaces},
	{"modifier", (*mutator).mutateModifiers},
}

func cloneIntrinsic(in *nvvm.Intrinsic) *nvvm.Intrinsic {
	clone := *in
	clone.Ret, clone.Args, clone.Forms = slices.Clone(in.Ret), slices.Clone(in.Args), slices.Clone(in.Forms)
	return &clone
}

func (m *mutator) addMutant(change string, isEquivalent bool, edit func(*nvvm.Intrinsic)) {
	clone := cloneIntrinsic(m.original)
	edit(clone)
	m.mutants = append(m.mutants, &mutant{Intrinsic: clone, original: m.original, change: change, isEquivalent: isEquivalent})
}

// mutateEffect declares any smaller effect that a spec can state.
func (m *mutator) mutateEffect() {
	effects := []nvvm.Memory{nvvm.NoMemory}
	for _, location := range []nvvm.Memory{0, nvvm.ArgMem, nvvm.Inaccessible, nvvm.ArgMem | nvvm.Inaccessible} {
		for _, access := range []nvvm.Memory{0, nvvm.Reads, nvvm.Writes} {
			effects = append(effects, nvvm.RestrictMemory(location|access))
		}
	}
	declared := m.original.GetVisibleMemory()
	for _, effect := range effects {
		if effect != declared && effect&^declared == 0 {
			isDeclaredElsewhere := slices.ContainsFunc(m.relatives, func(in *nvvm.Intrinsic) bool { return in.GetVisibleMemory()&^effect == 0 })
			m.addMutant(fmt.Sprintf("%s -> %s", declared, effect), isDeclaredElsewhere, func(in *nvvm.Intrinsic) {
				in.Memory, in.Attrs = effect, in.Attrs&^nvvm.SideEffects
			})
		}
	}
}

// mutateAttributes removes a restriction, or adds a claim that the rest of the entry does not support.
func (m *mutator) mutateAttributes() {
	original := m.original
	for _, candidate := range []struct {
		attribute nvvm.Attrs
		applies   bool
	}{
		{nvvm.Convergent, true},
		{nvvm.Speculatable, !original.IsPure()},
		{nvvm.NoSync, original.Memory == nvvm.AnyMemory},
		{nvvm.WillReturn, original.Attrs&nvvm.NoReturn != 0},
		{nvvm.NoReturn, true},
		{nvvm.Commutative, len(original.Args) >= 2},
	} {
		attribute, has := candidate.attribute, original.Attrs&candidate.attribute != 0
		if candidate.applies && has == (attribute == nvvm.Convergent) {
			isDeclaredElsewhere := slices.ContainsFunc(m.relatives, func(in *nvvm.Intrinsic) bool { return (in.Attrs&attribute != 0) != has })
			isEquivalent := isDeclaredElsewhere || attribute == nvvm.Commutative && hasSymmetricAssembly(original)
			m.addMutant("toggle "+nvvm.FunctionAttributes.ListKeywords(attribute)[0], isEquivalent, func(in *nvvm.Intrinsic) { in.Attrs ^= attribute })
		}
	}
	const accessAttributes = nvvm.ReadOnly | nvvm.WriteOnly | nvvm.ReadNone
	returnsPointer := slices.ContainsFunc(original.Ret, func(o nvvm.Operand) bool { return o.Type.IsPointer() })
	for i, operand := range original.Args {
		if !operand.Type.IsPointer() {
			continue
		}
		if returnsPointer && operand.Attrs&nvvm.NoCapture == 0 {
			m.addMutant("nocapture "+operand.Name, false, func(in *nvvm.Intrinsic) { in.Args[i].Attrs |= nvvm.NoCapture })
		}
		for _, claim := range []struct {
			attribute nvvm.ParamAttrs
			excluded  nvvm.Memory
		}{{nvvm.ReadOnly, nvvm.Writes}, {nvvm.WriteOnly, nvvm.Reads}} {
			if operand.Attrs&claim.attribute != 0 {
				continue
			}
			isImplied := slices.ContainsFunc(m.relatives, func(in *nvvm.Intrinsic) bool {
				return in.GetVisibleMemory()&claim.excluded == 0 || i < len(in.Args) && in.Args[i].Attrs&claim.attribute != 0
			})
			m.addMutant(nvvm.OperandAttributes.ListKeywords(claim.attribute)[0]+" "+operand.Name, isImplied, func(in *nvvm.Intrinsic) {
				in.Args[i].Attrs = operand.Attrs&^accessAttributes | claim.attribute
			})
		}
	}
}

// hasSymmetricAssembly reports whether swapping the first two arguments gives the same canonical text.
func hasSymmetricAssembly(in *nvvm.Intrinsic) bool {
	swapped := map[int]int{len(in.Ret): 1, len(in.Ret) + 1: -1}
	return !slices.ContainsFunc(in.Forms, func(f nvvm.Form) bool {
		text := f.Asm.SubstituteOperands(func(i int) string { return nvvm.FormatReference(i + swapped[i]) })
		return text == string(f.Asm) || ptx.CanonicalizeProgram(text, nil) != ptx.CanonicalizeProgram(string(f.Asm), nil)
	})
}

// mutateGate moves one alternative by a target or a version, or removes it, its suffix or the removal version.
func (m *mutator) mutateGate() {
	original := m.original.Gate
	if slices.ContainsFunc(m.original.Forms, func(f nvvm.Form) bool { return f.Gate != original }) {
		return
	}
	addGate := func(terms []ptx.Term, withdrawn ptx.Term) {
		gate := ptx.NewGate(terms...)
		gate.Withdrawn = withdrawn
		admitted := gate.FilterSubtargets(ptx.AllSubtargets)
		m.addMutant(fmt.Sprintf("%s -> %s", original, gate), admitted == original.FilterSubtargets(ptx.AllSubtargets), func(in *nvvm.Intrinsic) {
			in.Gate = gate
			for i := range in.Forms {
				in.Forms[i].Gate = gate
			}
		})
	}
	terms, architectures := original.GetTerms(), []uint8{20, 30, 32, 35, 50, 53, 60, 61, 70, 72, 75, 80, 86, 89, 90, 100, 120}
	for i, term := range terms {
		var replacements []ptx.Term
		versionIndex, _ := slices.BinarySearch(ptx.Versions, term.PTX)
		targetIndex, _ := slices.BinarySearch(architectures, term.Target.SM)
		for _, step := range []int{-1, 1} {
			if index := versionIndex + step; 0 <= index && index < len(ptx.Versions) {
				replacements = append(replacements, ptx.Term{Target: term.Target, PTX: ptx.Versions[index]})
			}
			if index := targetIndex + step; term.Target.Suffix == 0 && 0 <= index && index < len(architectures) {
				replacements = append(replacements, ptx.Term{Target: ptx.Target{SM: architectures[index]}, PTX: term.PTX})
			}
		}
		if term.Target.Suffix != 0 {
			replacements = append(replacements, ptx.Term{Target: ptx.Target{SM: term.Target.SM}, PTX: term.PTX})
		}
		for _, replacement := range replacements {
			addGate(slices.Replace(slices.Clone(terms), i, i+1, replacement), original.Withdrawn)
		}
		if len(terms) > 1 {
			addGate(slices.Delete(slices.Clone(terms), i, i+1), original.Withdrawn)
		}
	}
	if original.Withdrawn != (ptx.Term{}) {
		addGate(terms, ptx.Term{})
	}
}

// mutateDomains moves an end of a printed constant's domain, replaces it with
// any or a register, or narrows a result's range.
func (m *mutator) mutateDomains() {
	for i := range m.original.CountOperands() {
		operand := m.original.GetOperand(i)
		domain := operand.GetValueDomain()
		if !domain.IsBounded() || slices.ContainsFunc(m.original.Forms, func(f nvvm.Form) bool { _, isBound := f.GetBoundValue(i); return isBound }) {
			continue
		}
		addDomain := func(replacement *nvvm.Domain) {
			description := "a register"
			if replacement != nil {
				description = replacement.String()
			}
			m.addMutant(fmt.Sprintf("%s: %s -> %s", operand.Name, domain, description), false, func(in *nvvm.Intrinsic) {
				if o := in.GetOperand(i); o.ImmArgDomain != nil {
					o.ImmArgDomain = replacement
				} else {
					o.Range = replacement
				}
			})
		}
		moveEnds := func(lowOffset, highOffset int64) {
			step := max(1, domain.GetStep())
			moved := &nvvm.Domain{Min: domain.Min + lowOffset*step, Max: domain.Max + highOffset*step}
			if domain.Values != nil {
				moved = nvvm.NewDomain(slices.DeleteFunc(append(slices.Clone(domain.Values), moved.Min, moved.Max), func(v int64) bool { return !moved.ContainsValue(v) }))
			}
			addDomain(moved)
		}
		if domain.Min < domain.Max {
			moveEnds(1, 0)
			moveEnds(0, -1)
		}
		if operand.ImmArgDomain != nil {
			moveEnds(-1, 0)
			moveEnds(0, 1)
			addDomain(&nvvm.Domain{Kind: nvvm.FullDomain})
			addDomain(nil)
		}
	}
}

// mutateAddressSpaces gives one pointer another address space. A global address is
// also a generic one, and a block's shared address also one of its cluster.
func (m *mutator) mutateAddressSpaces() {
	subspaces := map[nvvm.Type]nvvm.Type{nvvm.Ptr: nvvm.GlobalPtr, nvvm.ClusterPtr: nvvm.SharedPtr}
	for i := range m.original.CountOperands() {
		operand := m.original.GetOperand(i)
		for space := nvvm.Ptr; space <= nvvm.ClusterPtr && operand.Type.IsPointer() && !operand.Type.IsOverloaded(); space++ {
			if space != operand.Type {
				isSubspace := i >= len(m.original.Ret) && subspaces[operand.Type] == space || i < len(m.original.Ret) && subspaces[space] == operand.Type
				m.addMutant(fmt.Sprintf("%s: %s -> %s", operand.Name, operand.Type, space), isSubspace, func(in *nvvm.Intrinsic) { in.GetOperand(i).Type = space })
			}
		}
	}
}

// modifierClasses are sets of modifiers that can be mistaken for each other. "-" is omission.
var modifierClasses = []string{
	"rn rz rm rp", "rni rzi rmi rpi", "ftz -", "sat -", "satfinite -", "relu -", "NaN -", "abs -", "trans -", "aligned -", "approx rn",
	"cta cluster gpu sys", "relaxed acquire release", "global shared shared::cluster local", "shared::cta shared::cluster global",
	"add min max", "and or xor", "inc dec", "hi lo", "up down bfly idx", "all any uni", "row col", "clamp trap zero", "clamp wrap", "ca cg", "L1 L2",
	"cta_group::1 cta_group::2", "s8 u8", "s16 u16", "s32 u32 f32", "s64 u64 f64", "f16 bf16", "f16x2 bf16x2", "e4m3 e5m2", "e4m3x2 e5m2x2",
}

// mutateModifiers replaces one modifier in every form with another of its class.
func (m *mutator) mutateModifiers() {
	var modifiers []string
	for _, s := range ptx.ParseProgram(string(m.original.Forms[0].Asm)).Statements {
		modifiers = append(modifiers, s.Modifiers...)
	}
	for _, class := range modifierClasses {
		for modifier := range strings.FieldsSeq(class) {
			for other := range strings.FieldsSeq(class) {
				if other == modifier || !slices.Contains(modifiers, modifier) {
					continue
				}
				m.addMutant(modifier+" -> "+other, false, func(in *nvvm.Intrinsic) {
					for i := range in.Forms {
						in.Forms[i].Asm = replaceModifier(in.Forms[i].Asm, "."+modifier, strings.TrimSuffix("."+other, ".-"))
					}
				})
			}
		}
	}
}

// replaceModifier replaces the first occurrence of modifier in a statement.
func replaceModifier(assembly nvvm.Asm, modifier, replacement string) nvvm.Asm {
	for _, s := range ptx.ParseProgram(string(assembly)).Statements {
		for token := range ptx.ScanTokens(string(assembly[s.Offset:s.End])) {
			if token.Text == modifier {
				return assembly[:s.Offset+token.Offset] + nvvm.Asm(replacement) + assembly[s.Offset+token.End:]
			}
		}
	}
	return assembly
}
