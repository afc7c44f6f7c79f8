package lint

import (
	"fmt"
	"slices"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// findLoweredIntrinsic returns the intrinsic that a plain call of the builtin becomes, if
// the catalogue has it.
func (p *pass) findLoweredIntrinsic(b *nvvm.Builtin) *parsedIntrinsic {
	if len(b.Intrinsics) == 0 {
		return nil
	}
	return p.intrinsicsByName[b.Intrinsics[0]]
}

// restrictToAutomaticLowering makes a rule of a check on a builtin with no hand-written lowering.
func restrictToAutomaticLowering(check func(*pass, *nvvm.Builtin, *parsedIntrinsic)) func(*pass, *nvvm.Builtin) {
	return func(p *pass, b *nvvm.Builtin) {
		if in := p.lowered; in != nil && b.Lowering.IsAutomatic() {
			check(p, b, in)
		}
	}
}

func checkPrototype(p *pass, b *nvvm.Builtin, in *parsedIntrinsic) {
	// The spec loader checks the prototype of a builtin with generated lowering.
	if b.Lowering == nvvm.GeneratedLowering {
		return
	}
	if reason := p.findPrototypeMismatch(b, in); reason != "" {
		f := finding{location: b.Origin.LocateKey("builtin.prototype"), message: b.Name + " " + reason + ": Clang crashes on a call, or changes the value"}
		if in.IsLinkable() {
			f.fix = fmt.Sprintf("write the prototype %q", in.DerivePrototype())
		}
		p.reportDefinition(p.wrapBuiltin(b), f)
	}
}

func (p *pass) findPrototypeMismatch(b *nvvm.Builtin, in *parsedIntrinsic) string {
	params := b.Prototype.Params
	switch {
	case !in.IsLinkable():
		return "is linked to an intrinsic that is overloaded or has several results"
	case b.Prototype.Variadic:
		return "is variadic, and its intrinsic is not"
	case len(params) != len(in.Args):
		return fmt.Sprintf("takes %s, and its intrinsic %d", diag.FormatCount(len(params), "argument"), len(in.Args))
	}
	result := nvvm.Void
	if len(in.Ret) > 0 {
		result = in.Ret[0].Type
	}
	if !p.canRepresent(b.Prototype.Result, result) {
		return fmt.Sprintf("returns %s, and its intrinsic %s", b.Prototype.Result, result)
	}
	for i, c := range params {
		if o := &in.Args[i]; !p.canRepresent(c, o.Type) {
			return fmt.Sprintf("takes %s for argument %d, and its intrinsic %s", c, i+1, o.Type)
		}
	}
	return ""
}

// canRepresent also accepts a C type that is right once the release has legalized both.
func (p *pass) canRepresent(c nvvm.CType, t nvvm.Type) bool {
	return c.CanRepresent(t) || !p.fromLLVM && p.release.LegalizeCType(c).CanRepresent(p.release.LegalizeType(t))
}

func checkConstantFlags(p *pass, b *nvvm.Builtin, in *parsedIntrinsic) {
	if len(b.Prototype.Params) != len(in.Args) {
		return
	}
	for i, c := range b.Prototype.Params {
		var f finding
		switch o := &in.Args[i]; {
		case o.ImmArgDomain != nil && !c.Constant:
			f.message = fmt.Sprintf("argument %d must be a constant, but %s takes a variable there: the compiler crashes on one", i+1, b.Name)
		case o.ImmArgDomain == nil && !o.OrImm && c.Constant:
			f.severity, f.fix = diag.Warning, "make the operand imm, or remove _Constant"
			f.message = fmt.Sprintf("%s requires a constant for argument %d, but its intrinsic does not: the optimizer may turn it into a variable", b.Name, i+1)
		default:
			continue
		}
		f.location = b.Origin.LocateKey("builtin.prototype")
		p.reportDefinition(p.wrapBuiltin(b), f)
	}
}

func checkBuiltinGate(p *pass, b *nvvm.Builtin, in *parsedIntrinsic) {
	if b.Gate == in.Gate || !in.Gate.IsKnown() || !b.Gate.IsKnown() || !p.release.SupportsIntrinsicGate(&in.Gate) {
		return
	}
	// Clang's gates have no removal version.
	minimum := ptx.NewGate(in.Gate.GetTerms()...)
	clang, backend := b.Gate.FilterSubtargets(p.release.ClangSubtargets), minimum.FilterSubtargets(p.release.ClangSubtargets)
	var f finding
	if subtarget, ok := clang.SubtractSet(backend).GetOldest(); ok {
		f.message = fmt.Sprintf("Clang takes %s on %s, where its intrinsic (%s) cannot be selected: the compiler crashes", b.Name, subtarget, minimum)
	} else if subtarget, ok := in.Gate.FilterSubtargets(backend).SubtractSet(clang).GetOldest(); ok && p.fromLLVM {
		f.severity, f.fix = diag.Warning, `give both layers the gate that "nvvmgen verify" finds`
		f.message = fmt.Sprintf("the backend selects the intrinsic on %s, where Clang rejects %s (%s): one of the gates is wrong", subtarget, b.Name, b.Gate)
	} else {
		return
	}
	f.location = b.Origin.LocateKey("builtin.requires")
	p.reportDefinition(p.wrapBuiltin(b), f)
}

func checkBuiltinAttributes(p *pass, b *nvvm.Builtin, in *parsedIntrinsic) {
	wrong := b.Attrs &^ (nvvm.NoThrow | nvvm.GenericPointers)
	// A builtin stores several results through pointers.
	if in.IsPure() && len(in.Ret) <= 1 {
		wrong &^= nvvm.Const
	}
	if in.GetVisibleMemory()&nvvm.Writes == 0 && len(in.Ret) <= 1 {
		wrong &^= nvvm.Pure
	}
	if in.Attrs&nvvm.NoReturn != 0 {
		wrong &^= nvvm.NoReturnBuiltin
	}
	if wrong&(nvvm.Const|nvvm.Pure) != 0 {
		// The rule for volatile registers says this better.
		if register, _ := in.findVolatileRegister(); register != "" {
			wrong &= nvvm.NoReturnBuiltin
		}
	}
	for _, word := range nvvm.BuiltinAttributes.ListKeywords(wrong) {
		p.reportDefinition(p.wrapBuiltin(b), finding{
			location: b.Origin.LocateKey("builtin.attrs").WithWord(word), topic: word,
			message: fmt.Sprintf("%s is %s, and its intrinsic is not: Clang draws false conclusions about code that calls it", b.Name, word),
			fix:     fmt.Sprintf("remove %q from the builtin's attrs", word),
		})
	}
}

func checkBuiltinLinks(p *pass) {
	if !p.fromLLVM && p.catalogue != p.comparedCatalogue {
		return
	}
	declared := p.catalogue.BuildIndex().Builtins
	for _, in := range p.intrinsics {
		if in.ClangBuiltin != "" && declared[in.ClangBuiltin] == nil && p.against.Builtins[in.ClangBuiltin] == nil {
			p.reportIntrinsic(in, finding{location: in.Origin.LocateKey("builtin"), message: fmt.Sprintf(
				"the intrinsic is linked to %s, which Clang does not declare: a call of it is an undeclared function", in.ClangBuiltin)})
		}
	}
}

func checkBuiltinLowering(p *pass, b *nvvm.Builtin) {
	if p.fromLLVM && b.Lowering == nvvm.MissingLowering {
		p.reportDefinition(p.wrapBuiltin(b), finding{location: b.Origin.LocateKey("builtin"), message: b.Name + " is declared, but Clang has no code for it and cannot compile a call"})
	}
	for _, name := range b.Intrinsics {
		if p.catalogue == p.comparedCatalogue && p.intrinsicsByName[name] == nil && p.against.Intrinsics[name] == nil {
			p.reportDefinition(p.wrapBuiltin(b), finding{
				location: b.Origin.LocateKey("builtin.intrinsics"), severity: diag.Error, topic: "undefined",
				message: fmt.Sprintf("%s lowers to %s, which neither this source nor LLVM %d defines", b.Name, name, p.Against.Release.Number),
				fix:     "define that intrinsic, or correct its name",
			})
		}
	}
}

func checkConstQualifiers(p *pass, b *nvvm.Builtin, in *parsedIntrinsic) {
	if len(b.Prototype.Params) != len(in.Args) {
		return
	}
	for i, parameter := range b.Prototype.Params {
		o := &in.Args[i]
		isWritten := func(form parsedForm) bool {
			return slices.ContainsFunc(form.addressUses, func(use addressUse) bool {
				return use.access&ptx.Write != 0 && slices.Equal(use.pointers, []int{len(in.Ret) + i})
			})
		}
		f := finding{topic: o.Name}
		switch {
		case !parameter.Pointer:
			continue
		case parameter.Const && (o.Attrs&nvvm.WriteOnly != 0 || slices.ContainsFunc(in.forms, isWritten)):
			f.message = fmt.Sprintf("%s takes a pointer to const for %s, but writes through it: Clang accepts a constant object there", b.Name, o.Name)
		case !parameter.Const && (o.Attrs&nvvm.ReadOnly != 0 || in.Memory.GetAccess() == nvvm.Reads):
			f.message = fmt.Sprintf("%s only reads through %s, but takes a pointer to non-const: C++ rejects a pointer to const there", b.Name, o.Name)
		default:
			continue
		}
		parameter.Const = !parameter.Const
		f.location, f.fix = b.Origin.LocateKey("builtin.prototype"), fmt.Sprintf("write %q for parameter %d", parameter, i+1)
		p.reportDefinition(p.wrapBuiltin(b), f)
	}
}
