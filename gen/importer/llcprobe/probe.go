package llcprobe

import (
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/emit"
	"nvvmgen/gen/llvmir"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// Each value of an immediate is probed if it has at most maxChoices, as long as an
// intrinsic's combinations number at most maxCombinations.
const (
	maxChoices      = 8
	maxCombinations = 256
)

// instanceTypes are the types that are probed for each overloaded type.
var instanceTypes = map[nvvm.Type][]nvvm.Type{
	nvvm.AnyPtr:   {nvvm.Ptr, nvvm.GlobalPtr, nvvm.SharedPtr, nvvm.ConstPtr},
	nvvm.AnyInt:   {nvvm.I32, nvvm.I64, nvvm.I16},
	nvvm.AnyFloat: {nvvm.F32, nvvm.F64, nvvm.F16, nvvm.BF16, nvvm.V2F16, nvvm.V2BF16},
}

// probe is one call to compile, with llc's results so far. Its form binds every
// overloaded type and every immediate.
type probe struct {
	call                        *llvmir.Call
	name, declaration, function string
	features                    []feature

	observations []observation
	// lowest is the last subtarget on which llc selected it.
	lowest ptx.Subtarget
	// body32 is its PTX with 32-bit addressing, on the subtarget of its first observation.
	body32             string
	rejectedSubtargets ptx.SubtargetSet
	isLastRunSelected  bool
	// hasCrashed is set if llc ever failed on it with anything but "Cannot select".
	hasCrashed bool
	// isMalformed is set if it fails before any function is compiled, and so on every target.
	isMalformed bool
}

// feature is a name part, overloaded type or immediate value that may decide a gate.
// Probes share it only if their names have the same first part.
type feature struct{ namePrefix, text string }

// observation is a function's PTX, with the subtargets for which llc printed it.
type observation struct {
	body       string
	subtargets ptx.SubtargetSet
}

func (p *probe) isSelected() bool { return len(p.observations) > 0 }

func (p *probe) recordSelection(target compileTarget, body string) {
	if p.isLastRunSelected = true; target.addressing == nvvm.Pointer32 {
		p.body32 = body
		return
	}
	i := slices.IndexFunc(p.observations, func(o observation) bool { return o.body == body })
	if i < 0 {
		i, p.observations = len(p.observations), append(p.observations, observation{body: body})
	}
	p.observations[i].subtargets.AddSubtarget(target.subtarget)
	p.lowest = target.subtarget
}

func (p *probe) recordRejection(target compileTarget, stderr string) {
	if target.addressing == nvvm.Pointer64 {
		p.rejectedSubtargets.AddSubtarget(target.subtarget)
		p.hasCrashed = p.hasCrashed || !strings.Contains(stderr, "Cannot select")
	}
}

// probeBuilder builds probes with unique function names.
type probeBuilder struct {
	release    *nvvm.Release
	probeCount int
	text       emit.Buffer
}

// buildProbes returns a probe for each combination of instance types and immediate values.
// guess, if set, is the value for every immediate with an unbounded domain.
func (b *probeBuilder) buildProbes(in *nvvm.Intrinsic, guess *int64) []*probe {
	forms := []nvvm.Form{{}}
	for i := range in.CountOperands() {
		o := in.GetOperand(i)
		var extended []nvvm.Form
		for _, f := range forms {
			switch {
			case o.Type == nvvm.Metadata:
				return nil
			case o.Type.IsOverloaded() && !o.MatchesType:
				for _, t := range b.listInstanceTypes(o, i < len(in.Ret), len(f.Types) > 0) {
					extended = append(extended, nvvm.Form{Types: append(slices.Clip(f.Types), t), Bindings: f.Bindings})
				}
			case o.ImmArgDomain != nil:
				for _, v := range listProbeValues(o, &f, len(forms), guess) {
					extended = append(extended, nvvm.Form{Types: f.Types, Bindings: append(slices.Clip(f.Bindings), nvvm.ImmediateBinding{Operand: i, Value: v})})
				}
			default:
				extended = append(extended, f)
			}
		}
		forms = extended
	}
	probes := make([]*probe, len(forms))
	for i := range forms {
		probes[i] = b.buildProbe(nvvm.Call{Intrinsic: in, Form: &forms[i]})
	}
	return probes
}

func (b *probeBuilder) listInstanceTypes(o *nvvm.Operand, isResult, hasOtherOverload bool) []nvvm.Type {
	switch {
	case o.Type == nvvm.AnyPtr && isResult:
		return []nvvm.Type{nvvm.Ptr}
	case o.Type == nvvm.AnyPtr && hasOtherOverload:
		return []nvvm.Type{nvvm.Ptr, nvvm.GlobalPtr}
	}
	return collections.FilterSlice(instanceTypes[o.Type], func(t nvvm.Type) bool { return b.release.IR.BFloat || t != nvvm.BF16 && t != nvvm.V2BF16 })
}

// listProbeValues returns every value of a small domain. For a larger one it returns a value
// that is distinctive in the assembly and, as a multiple of 8, suits most instructions.
func listProbeValues(o *nvvm.Operand, partialForm *nvvm.Form, combinationCount int, guess *int64) []int64 {
	if choices := o.ListSelectorValues(min(maxChoices, maxCombinations/combinationCount)); choices != nil {
		return choices
	}
	position := int64(len(partialForm.Bindings))
	switch distinctive := 40 + 8*position; {
	case guess != nil && !o.ImmArgDomain.IsBounded():
		return []int64{*guess}
	case o.Type == nvvm.I1:
		return []int64{0}
	case o.ImmArgDomain.ContainsValue(distinctive):
		return []int64{distinctive}
	}
	return []int64{max(o.ImmArgDomain.Min, o.ImmArgDomain.Max-2-position)}
}

func (b *probeBuilder) buildProbe(call nvvm.Call) *probe {
	b.probeCount++
	f := call.Form
	p := &probe{call: llvmir.NewCall(&b.text, call, b.release), name: "f" + strconv.Itoa(b.probeCount)}
	p.call.WriteDeclaration(&b.text)
	p.declaration = b.text.TakeString("\n")
	p.call.WriteOperandProbe(&b.text, p.name)
	p.function = b.text.TakeString("\n")
	texts := nvvm.SplitName(call.GetShortName())
	for overloadIndex, t := range f.Types {
		texts = append(texts, strconv.Itoa(overloadIndex)+":"+t.String())
	}
	for k, c := range f.Bindings {
		// Flags come last, so their distance from the end is what variants share.
		texts = append(texts, strconv.Itoa(len(f.Bindings)-k)+"="+strconv.FormatInt(c.Value, 10))
	}
	namePrefix := texts[0]
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		p.features = append(p.features, feature{namePrefix, text})
	}
	return p
}
