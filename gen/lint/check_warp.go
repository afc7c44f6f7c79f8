package lint

import (
	"fmt"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

func checkConvergence(p *pass, in *parsedIntrinsic) {
	if in.Attrs&nvvm.Convergent != 0 {
		return
	}
	if in.Attrs&nvvm.NoDuplicate != 0 {
		p.reportIntrinsic(in, finding{
			location: in.locateAttribute(nvvm.NoDuplicate), topic: "noduplicate",
			message: "noduplicate does not stop the optimizer from moving the call under a branch, and it blocks unrolling and inlining",
			fix:     `write "convergent" in place of "noduplicate"`,
		})
	} else if s := in.findStatement((*ptx.Statement).IsCollective); s != nil {
		location := in.Origin.LocateKey("attrs")
		if in.Attrs == 0 {
			location = in.locateStatement(s)
		}
		p.reportIntrinsic(in, finding{location: location, message: fmt.Sprintf(
			"threads execute %s together, but the intrinsic is not convergent: the optimizer may move the call under a branch that only some of them take", s.FormatMnemonic())})
	}
}

func checkExchangeEffects(p *pass, in *parsedIntrinsic) {
	if len(in.Ret) == 0 || !in.IsMergeable() {
		return
	}
	severity := diag.Error
	s := in.findStatement(func(s *ptx.Statement) bool { return s.Traits&ptx.Exchange != 0 })
	if s == nil {
		severity, s = diag.Warning, in.findStatement(func(s *ptx.Statement) bool { return s.Traits&ptx.MatrixProduct != 0 })
	}
	if s != nil {
		p.reportIntrinsic(in, finding{location: in.Origin.LocateKey("memory"), severity: severity, fix: in.suggestMemory(nvvm.Reads | nvvm.Writes | nvvm.Inaccessible), message: fmt.Sprintf(
			"the result of %s depends on other lanes, but with memory %q two calls with equal arguments are merged into one", s.FormatMnemonic(), in.Memory)})
	}
}
