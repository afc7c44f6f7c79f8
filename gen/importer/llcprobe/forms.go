package llcprobe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// variant is a form with the subtargets on which it was observed.
type variant struct {
	nvvm.Form
	subtargets ptx.SubtargetSet
}

// inferForms sets the intrinsic's forms from its probes. Its gate is unconditional
// if llc selects some probe on every subtarget from newest down to oldest.
func (in *probedIntrinsic) inferForms(newest, oldest ptx.Subtarget) {
	var variants []variant
	for _, p := range in.probes {
		isUnconditional := p.lowest == oldest && p.observations[0].subtargets.HasSubtarget(newest)
		if isUnconditional {
			in.Gate = ptx.UnconditionalGate
		}
		variants = append(variants, p.listVariants(isUnconditional)...)
	}
	for i := len(in.Ret); i < in.CountOperands(); i++ {
		variants = in.generalizeImmediate(variants, i)
	}
	// The backend also selects instances whose address space it ignores. Keep those that agree with the assembly.
	if consistent := collections.FilterSlice(variants, func(v variant) bool { return slices.Equal(v.Types, in.ResolveAddressSpaces(&v.Form)) }); consistent != nil {
		variants = consistent
	}
	for _, v := range variants {
		in.Forms, in.Origin.ObservedSubtargets = append(in.Forms, v.Form), append(in.Origin.ObservedSubtargets, v.subtargets)
	}
}

// listVariants returns the probe's distinct assembly strings, newest first.
func (p *probe) listVariants(isUnconditional bool) []variant {
	var variants []variant
	for i, observed := range p.observations {
		v := variant{Form: *p.call.Form, subtargets: observed.subtargets}
		v.Gate = ptx.UnknownGate
		if v.Asm, v.Partial = traceOperands(p.call.Call, nvvm.Pointer64, observed.body); v.Asm == "" {
			continue
		}
		if k := slices.IndexFunc(variants, func(other variant) bool { return other.Asm == v.Asm }); k >= 0 {
			variants[k].subtargets = variants[k].subtargets.UniteWith(v.subtargets)
			continue
		}
		variants = append(variants, v)
		if assembly32, partial := traceOperands(p.call.Call, nvvm.Pointer32, p.body32); i == 0 && assembly32 != "" && assembly32 != v.Asm && !partial {
			variants[0].PointerBits = 64
			// 32-bit addressing is probed on one subtarget, and ptxas cannot check it.
			v.Asm, v.Partial, v.PointerBits, v.subtargets = assembly32, false, 32, ptx.SubtargetSet{}
			variants = append(variants, v)
		}
	}
	if isUnconditional && len(collections.FilterSlice(variants, func(v variant) bool { return v.PointerBits != 32 })) == 1 {
		for i := range variants {
			variants[i].Gate = ptx.UnconditionalGate
		}
	}
	return variants
}

// generalizeImmediate unbinds immediate i in the variants whose assembly it does not select,
// because it is printed as an operand or because every value gives the same assembly.
func (in *probedIntrinsic) generalizeImmediate(variants []variant, i int) []variant {
	o := in.GetOperand(i)
	if o.ImmArgDomain == nil {
		return variants
	}
	choices := o.ListSelectorValues(maxChoices)
	for _, rewriteAssembly := range []func(nvvm.Asm, int, int64) nvvm.Asm{replaceLiteral, keepAssembly} {
		groups := map[string][]int{}
		unbound := make([]variant, len(variants))
		for k, v := range variants {
			value, isBound := v.GetBoundValue(i)
			v.Asm = rewriteAssembly(v.Asm, i, value)
			v.Bindings = collections.FilterSlice(v.Bindings, func(c nvvm.ImmediateBinding) bool { return c.Operand != i })
			if unbound[k] = v; isBound && v.Asm != "" {
				groups[v.FormatKey()] = append(groups[v.FormatKey()], k)
			}
		}
		var merged []variant
		for k, v := range variants {
			group := groups[unbound[k].FormatKey()]
			isPrinted := unbound[k].Asm != v.Asm
			switch {
			case !slices.Contains(group, k), choices == nil && !isPrinted, len(group) < len(choices):
				merged = append(merged, v)
			case k == group[0]:
				for _, other := range group {
					unbound[k].subtargets = unbound[k].subtargets.IntersectWith(variants[other].subtargets)
				}
				if value, _ := v.GetBoundValue(i); choices == nil {
					o.Example = &value
				}
				merged = append(merged, unbound[k])
			}
		}
		variants = merged
	}
	return variants
}

func keepAssembly(a nvvm.Asm, _ int, _ int64) nvvm.Asm { return a }

var getLiteralPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ ,](-?\d+|0x[0-9A-Fa-f]+U?)\b`) })

// replaceLiteral returns a with its last literal equal to value replaced by
// operand i, or "" if it has none.
func replaceLiteral(a nvvm.Asm, i int, value int64) nvvm.Asm {
	for _, match := range slices.Backward(getLiteralPattern().FindAllStringSubmatchIndex(string(a), -1)) {
		if v, err := strconv.ParseInt(strings.TrimSuffix(string(a[match[2]:match[3]]), "U"), 0, 64); err == nil && v == value {
			return a[:match[2]] + nvvm.Asm(nvvm.FormatReference(i)) + a[match[3]:]
		}
	}
	return ""
}
