package lint

import (
	"fmt"
	"slices"

	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

func checkCapturedPointers(p *pass, in *parsedIntrinsic) {
	reportCaptures := func(pointers []int, copyDescription string) {
		for _, index := range pointers {
			if o := in.GetOperand(index); o.Attrs&nvvm.NoCapture != 0 {
				p.reportIntrinsic(in, finding{location: in.LocateOperand(index).WithWord("nocapture"), message: fmt.Sprintf(
					"%s derives from %s, which is nocapture: the optimizer assumes that a store through it does not change what %[2]s points to", copyDescription, o.Name)})
			}
		}
	}
	for i := range in.forms {
		for _, result := range in.forms[i].resultAddresses {
			reportCaptures(result.pointers, "the result")
		}
		reportCaptures(in.forms[i].storedPointers, "a stored value")
	}
}

// hasConcreteSpace reports whether the address space of value is fixed. LLVM's
// patterns take any instance of an overloaded pointer, and leave the choice to the caller.
func (p *pass) hasConcreteSpace(in *parsedIntrinsic, value addressValue) bool {
	return value.pointerType != nvvm.Void && !value.pointerType.IsOverloaded() &&
		(!p.fromLLVM || !slices.ContainsFunc(value.pointers, func(index int) bool { return in.GetOperand(index).Type.IsOverloaded() }))
}

func checkAddressSpaces(p *pass, in *parsedIntrinsic) {
	for i := range in.forms {
		for _, use := range in.forms[i].addressUses {
			validTypes := pointerTypes[use.space]
			if use.space == genericSpace && use.statement.Traits&ptx.SharedOnly != 0 {
				validTypes = validTypes[:1]
			}
			if validTypes == nil || !p.hasConcreteSpace(in, use.addressValue) || slices.Contains(validTypes, use.pointerType) {
				continue
			}
			base := use.formatBase(in)
			f := finding{
				location: in.locateStatement(use.statement), topic: base,
				message: fmt.Sprintf("%s takes %s as a %s address, but it is a %s: the instruction gets the wrong address",
					use.statement.FormatMnemonic(), base, use.space, use.pointerType),
				fix: fmt.Sprintf("convert it with cvta, or write the instruction's form for %s", use.pointerType),
			}
			if len(use.pointers) == 1 && in.forms[i].GetOperandType(use.pointers[0]) == use.pointerType {
				f.location = in.LocateOperand(use.pointers[0])
				f.fix = fmt.Sprintf("write %q, or the instruction's form for %s", in.GetOperand(use.pointers[0]).Name+": "+validTypes[0].String(), use.pointerType)
			}
			p.reportIntrinsic(in, f)
		}
	}
}

// checkResultSpaces runs for each release, since ptr.cluster is ptr.shared before LLVM 21.
func checkResultSpaces(p *pass) {
	for _, in := range p.intrinsics {
		for i := range in.forms {
			for index, value := range in.forms[i].resultAddresses {
				declared, actual := p.release.LegalizeType(in.forms[i].GetOperandType(index)), p.release.LegalizeType(value.pointerType)
				isValid := declared == actual || declared == nvvm.Ptr && actual == nvvm.GlobalPtr || declared == nvvm.ClusterPtr && actual == nvvm.SharedPtr
				isOverloaded := declared.IsOverloaded() || p.fromLLVM && in.Ret[index].Type.IsOverloaded()
				if isValid || !declared.IsPointer() || isOverloaded || !p.hasConcreteSpace(in, value) {
					continue
				}
				name := in.Ret[index].Name
				p.reportIntrinsic(in, finding{
					location: in.LocateOperand(index), topic: name, fix: fmt.Sprintf("write %q", name+": "+value.pointerType.String()),
					message: fmt.Sprintf("asm computes a %s address, but the result %s is a %s: LLVM accesses it in the wrong state space",
						value.pointerType, name, in.forms[i].GetOperandType(index)),
				})
			}
		}
	}
}
