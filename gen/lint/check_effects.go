package lint

import (
	"fmt"
	"slices"

	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// effectRequirement is a memory effect that a statement needs its intrinsic to declare.
type effectRequirement struct {
	// effect has the kinds of access, and the location if one is required.
	effect nvvm.Memory
	// behavior is what the statement does, and consequence what the optimizer does without the effect.
	behavior, consequence string
}

func convertAccess(access ptx.Access) nvvm.Memory {
	return [...]nvvm.Memory{ptx.Read: nvvm.Reads, ptx.Write: nvvm.Writes, ptx.Read | ptx.Write: nvvm.Reads | nvvm.Writes}[access]
}

// listEffectRequirements returns what a statement needs apart from the accesses
// through its address operands, the strongest requirement first.
func listEffectRequirements(s *ptx.Statement) []effectRequirement {
	var requirements []effectRequirement
	require := func(effect nvvm.Memory, behavior, consequence string) {
		requirements = append(requirements, effectRequirement{effect, behavior, consequence})
	}
	switch s.GetOrdering() {
	case ptx.Synchronizing:
		require(nvvm.Reads|nvvm.Writes|nvvm.OtherMem, "orders accesses to other memory", "the optimizer moves or removes loads and stores across the call")
	case ptx.Volatile:
		require(nvvm.Reads|nvvm.Writes|nvvm.Inaccessible, "is a volatile or mmio access", "the optimizer merges, reorders or deletes calls")
	case ptx.Relaxed:
		require(nvvm.Writes, "observes other threads", "the optimizer merges calls, so a polling loop never ends")
	}
	switch {
	case s.IndirectAccess != 0 && s.Traits&ptx.Terminates != 0:
		require(nvvm.Reads|nvvm.OtherMem, "makes the thread's earlier stores final", "the optimizer deletes a store that precedes the call")
	case s.IndirectAccess != 0:
		require(convertAccess(s.IndirectAccess)|nvvm.OtherMem, "accesses memory that no pointer argument points to", "the optimizer moves or removes other accesses to that memory")
	case s.SurfaceAccess != 0:
		require(convertAccess(s.SurfaceAccess)|nvvm.Inaccessible, "accesses a surface", "the optimizer merges, reorders or deletes surface accesses")
	}
	if effect := nvvm.Writes | nvvm.Inaccessible; s.Traits&ptx.SideEffect != 0 {
		if s.Traits&ptx.Terminates == 0 {
			// From LLVM 21, two equal calls that only write memory are merged.
			effect |= nvvm.Reads
		}
		require(effect, "has a side effect", "the optimizer merges, reorders or deletes calls")
	}
	return requirements
}

// getAccessEffect returns the memory effect of an access through an address operand.
func getAccessEffect(use *addressUse) nvvm.Memory {
	switch effect := convertAccess(use.access); {
	case effect == 0 || use.isScratch:
		return nvvm.NoMemory
	case use.space == tensorMemory:
		// No IR load or store reaches tensor memory, so every location describes it.
		return effect
	case use.pointers == nil:
		return effect | nvvm.OtherMem
	default:
		return effect | nvvm.ArgMem
	}
}

// suggestMemory returns the weakest value of the memory key that covers the
// declared effect, additional and every statement.
func (in *parsedIntrinsic) suggestMemory(additional nvvm.Memory) string {
	memory := in.Memory | additional
	for i := range in.forms {
		for _, use := range in.forms[i].addressUses {
			if memory |= getAccessEffect(&use); use.isDereferenced && use.pointers != nil {
				memory |= nvvm.ArgMem
			}
		}
	}
	for _, s := range in.scanStatements() {
		for _, requirement := range listEffectRequirements(s) {
			memory |= requirement.effect
		}
	}
	if memory&nvvm.OtherMem != 0 {
		memory |= nvvm.AllLocations
	}
	return fmt.Sprintf("write memory = %q", nvvm.RestrictMemory(memory))
}

func checkRequiredEffects(p *pass, in *parsedIntrinsic) {
	visible := in.GetVisibleMemory()
	for _, s := range in.scanStatements() {
		// LLVM's own instructions get no mayLoad or mayStore from sideeffects, so llc
		// sinks loads past them. Generated instructions get both.
		declared := visible
		if p.fromLLVM && s.AffectsOtherMemory() {
			declared = in.Memory
		}
		requirements := listEffectRequirements(s)
		if i := slices.IndexFunc(requirements, func(r effectRequirement) bool { return declared&r.effect != r.effect }); i >= 0 {
			p.reportIntrinsic(in, finding{location: in.Origin.LocateKey("memory"), topic: "memory", fix: in.suggestMemory(nvvm.NoMemory), message: fmt.Sprintf(
				"%s %s, which memory %q does not cover: %s", s.FormatMnemonic(), requirements[i].behavior, in.Memory, requirements[i].consequence)})
		}
		if s.GetOrdering() == ptx.Synchronizing && in.Attrs&nvvm.NoSync != 0 {
			p.reportIntrinsic(in, in.describeFalseAttribute(nvvm.NoSync, s.FormatMnemonic()+
				" synchronizes with other threads, but the intrinsic is nosync: the optimizer forwards stores to __shared__ variables across the call"))
		}
		if s.Traits&ptx.Terminates != 0 && in.Attrs&(nvvm.WillReturn|nvvm.NoReturn) == nvvm.WillReturn {
			p.reportIntrinsic(in, in.describeFalseAttribute(nvvm.WillReturn, s.FormatMnemonic()+
				" does not return, but the intrinsic is willreturn: the optimizer moves later code above the call"))
		}
	}
}

// describeFalseAttribute returns a finding whose fix is the attrs list without attribute.
func (in *parsedIntrinsic) describeFalseAttribute(attribute nvvm.Attrs, message string) finding {
	name := nvvm.FunctionAttributes.ListKeywords(attribute)[0]
	fix := fmt.Sprintf("remove %q from attrs", name)
	if in.Attrs&nvvm.DefaultAttrs == nvvm.DefaultAttrs && attribute&nvvm.DefaultAttrs != 0 {
		remaining := nvvm.FunctionAttributes.ListKeywords(nvvm.DefaultAttrs &^ attribute)
		fix += fmt.Sprintf(`; in place of "default", write %q, %q, %q`, remaining[0], remaining[1], remaining[2])
	}
	return finding{location: in.locateAttribute(attribute), topic: name, message: message, fix: fix}
}
