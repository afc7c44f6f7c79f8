package lint

import (
	"fmt"
	"slices"
	"strings"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

func checkEffectContradictions(p *pass, in *parsedIntrinsic) {
	checkSpeculatable(p, in)
	checkNoReturn(p, in)
	checkDeclaredMemory(p, in)
	checkOperandAttributes(p, in)
	for i := range in.forms {
		for j := range in.forms[i].addressUses {
			checkAccess(p, in, &in.forms[i].addressUses[j])
		}
	}
}

func checkSpeculatable(p *pass, in *parsedIntrinsic) {
	if in.Attrs&nvvm.Speculatable == 0 {
		return
	}
	conflicts := nvvm.FunctionAttributes.ListKeywords(in.Attrs & (nvvm.Convergent | nvvm.SideEffects | nvvm.NoReturn))
	if in.Memory&nvvm.Writes != 0 {
		conflicts = append(conflicts, fmt.Sprintf("memory %q", in.Memory))
	}
	for i := 0; i < len(in.forms) && conflicts == nil; i++ {
		for _, use := range in.forms[i].addressUses {
			if use.operand.IsAddress() && !use.isScratch && use.statement.Traits&ptx.Hint == 0 {
				conflicts = []string{use.statement.FormatMnemonic() + ", which is undefined for an invalid address or handle"}
			}
		}
	}
	if len(conflicts) > 0 {
		p.reportIntrinsic(in, in.describeFalseAttribute(nvvm.Speculatable,
			"speculatable lets the call run where the program would not have made it, which contradicts "+strings.Join(conflicts, " and ")))
	}
}

func checkNoReturn(p *pass, in *parsedIntrinsic) {
	if in.Attrs&nvvm.NoReturn == 0 {
		return
	}
	if in.Attrs&nvvm.WillReturn != 0 {
		p.reportIntrinsic(in, in.describeFalseAttribute(nvvm.WillReturn, "a call that is both noreturn and willreturn is undefined, so the optimizer deletes the path to it"))
	}
	for i := range in.forms {
		if f := &in.forms[i]; len(f.Statements) > 0 && !f.Form.Partial && f.AnalyzeDataflow().CanReachEnd() {
			p.reportIntrinsic(in, in.describeFalseAttribute(nvvm.NoReturn, "execution can reach the end of asm, but the intrinsic is noreturn: the optimizer deletes the code after the call"))
		}
	}
}

func checkDeclaredMemory(p *pass, in *parsedIntrinsic) {
	report := func(key, topic, message, fix string) {
		p.reportIntrinsic(in, finding{location: in.Origin.LocateKey(key), topic: topic, message: message, fix: fix})
	}
	if slices.Contains(in.Flags, "mayStore") && in.Memory&nvvm.Writes == 0 {
		report("flags", "mayStore", fmt.Sprintf("mayStore says that the instruction writes memory, and memory %q that it does not; TableGen rejects the pattern", in.Memory),
			`state the write in memory, or remove "mayStore"`)
	}
	switch isReadOnly := in.Memory.GetAccess() == nvvm.Reads; {
	case isReadOnly && in.Attrs&nvvm.SideEffects != 0:
		report("memory", "sideeffects", fmt.Sprintf(`sideeffects reaches the IR only with memory "none"; with memory %q the optimizer merges calls and deletes unused ones`, in.Memory),
			in.suggestMemory(nvvm.Writes|nvvm.Inaccessible))
	case len(in.Ret) == 0 && in.IsPure():
		report("memory", "no effect", "the intrinsic has no result and no effect, so every call is deleted",
			`state the memory that it accesses, or add "sideeffects" to attrs`)
	case len(in.Ret) == 0 && isReadOnly && in.Attrs&nvvm.WillReturn != 0:
		report("memory", "no effect", "the intrinsic has no result, is willreturn and only reads memory, so every call is deleted",
			in.suggestMemory(nvvm.Writes))
	}
	if in.Memory.GetLocations() == nvvm.ArgMem && !slices.ContainsFunc(in.Args, func(o nvvm.Operand) bool { return o.Type.IsPointer() }) {
		report("memory", "argmem", "argmem with no pointer argument accesses nothing, so calls are merged and deleted",
			`give the address a pointer type, or write memory = "inaccessible" or "any"`)
	}
}

func checkOperandAttributes(p *pass, in *parsedIntrinsic) {
	for i := range in.CountOperands() {
		o := in.GetOperand(i)
		if o.Attrs == 0 && o.Align == 0 {
			continue
		}
		pointerAttributes := nvvm.OperandAttributes.ListKeywords(o.Attrs & nvvm.PointerAttrs)
		if o.Align != 0 {
			pointerAttributes = append(pointerAttributes, "align")
		}
		accessAttributes := nvvm.OperandAttributes.ListKeywords(o.Attrs & (nvvm.ReadNone | nvvm.ReadOnly | nvvm.WriteOnly))
		switch {
		case !o.Type.IsPointer() && len(pointerAttributes) > 0:
			p.reportIntrinsic(in, finding{
				location: in.LocateOperand(i).WithWord(pointerAttributes[0]), topic: "not a pointer",
				message: fmt.Sprintf("%s is for pointers, and %s is %s: LLVM's verifier rejects every call", pointerAttributes[0], o.Name, o.Type),
				fix:     fmt.Sprintf("remove %q, or give the operand a pointer type", pointerAttributes[0]),
			})
		case len(accessAttributes) > 1:
			p.reportIntrinsic(in, finding{
				location: in.LocateOperand(i).WithWord(accessAttributes[1]), topic: "access attributes",
				message: fmt.Sprintf("%s is both %s and %s: LLVM's verifier rejects every call", o.Name, accessAttributes[0], accessAttributes[1]),
				fix:     "keep the attribute that is true, or neither",
			})
		}
	}
}

var accessKinds = []struct {
	kind                nvvm.Memory
	excludingAttributes nvvm.ParamAttrs
	verb, consequence   string
}{
	{nvvm.Writes, nvvm.ReadOnly | nvvm.ReadNone, "writes", "later loads will see the old value"},
	{nvvm.Reads, nvvm.WriteOnly | nvvm.ReadNone, "reads", "earlier stores may be deleted or delayed"},
}

// checkUnwrittenPointer warns of a prefetch or a descriptor whose pointer is declared to be only written.
func checkUnwrittenPointer(p *pass, in *parsedIntrinsic, use *addressUse) {
	o, location := in.GetOperand(use.pointers[0]), in.LocateOperand(use.pointers[0]).WithWord("writeonly")
	if o.Attrs&(nvvm.ReadOnly|nvvm.WriteOnly) != nvvm.WriteOnly {
		if in.Memory.GetAccess() != nvvm.Writes {
			return
		}
		location = in.Origin.LocateKey("memory")
	}
	p.reportIntrinsic(in, finding{
		location: location, severity: diag.Warning, topic: "unwritten",
		message: fmt.Sprintf("%s is declared to be only written, but %s uses its contents and does not write them", o.Name, use.statement.FormatMnemonic()),
	})
}

func checkAccess(p *pass, in *parsedIntrinsic, use *addressUse) {
	reportMemory := func(verb, consequence string) {
		p.reportIntrinsic(in, finding{location: in.Origin.LocateKey("memory"), topic: "access", fix: in.suggestMemory(nvvm.NoMemory), message: fmt.Sprintf(
			"%s %s [%s], which memory %q excludes: %s", use.statement.FormatMnemonic(), verb, use.formatBase(in), in.Memory, consequence)})
	}
	effect := getAccessEffect(use)
	if in.Memory == nvvm.NoMemory && use.isDereferenced && (use.pointers != nil || effect != 0) {
		reportMemory("accesses", "calls will be merged, and moved across loads and stores")
		return
	}
	if use.isDereferenced && use.statement.IsKnown() && len(use.pointers) == 1 && use.access == 0 && len(in.forms[0].Statements) == 1 {
		checkUnwrittenPointer(p, in, use)
	}
	for _, access := range accessKinds {
		if effect&access.kind == 0 {
			continue
		}
		if required := access.kind | effect.GetLocations(); in.Memory&required != required {
			reportMemory(access.verb, access.consequence)
		}
		for _, index := range use.pointers {
			if o := in.GetOperand(index); o.Attrs&access.excludingAttributes != 0 && len(use.pointers) == 1 {
				attribute := nvvm.OperandAttributes.ListKeywords(o.Attrs & access.excludingAttributes)[0]
				p.reportIntrinsic(in, finding{
					location: in.LocateOperand(index).WithWord(attribute), topic: access.verb, fix: fmt.Sprintf("remove %q", attribute),
					message: fmt.Sprintf("%s %s through %s, which is %s: %s", use.statement.FormatMnemonic(), access.verb, o.Name, attribute, access.consequence),
				})
			}
		}
	}
}
