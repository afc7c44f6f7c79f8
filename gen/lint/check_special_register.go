package lint

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
)

// specialRead is a read of a special register by a statement.
type specialRead struct {
	*ptx.SpecialRegister
	name      string
	form      *parsedForm
	statement *ptx.Statement
}

func (in *parsedIntrinsic) scanSpecialReads() iter.Seq[specialRead] {
	return func(yield func(specialRead) bool) {
		for form, s := range in.scanStatements() {
			for _, operand := range s.Operands {
				if !strings.Contains(string(operand), "%") {
					continue
				}
				for register := range form.ScanRegisters(s, operand) {
					special := ptx.FindSpecialRegister(register.Name)
					if register.Symbol == nil && special != nil && !yield(specialRead{special, in.formatRegister(register), form, s}) {
						return
					}
				}
			}
		}
	}
}

// findVolatileRegister returns a special register that the intrinsic reads and
// that can change between two reads, with the severity of missing a change.
func (in *parsedIntrinsic) findVolatileRegister() (name string, severity diag.Severity) {
	for read := range in.scanSpecialReads() {
		switch read.Volatility {
		case ptx.Counter:
			return read.name, diag.Error
		case ptx.ChangesOnPreemption:
			name = read.name
		}
	}
	return name, diag.Warning
}

func checkVolatileRegisters(p *pass, in *parsedIntrinsic) {
	if !in.IsMergeable() && in.Attrs&nvvm.Speculatable == 0 {
		return
	}
	switch register, severity := in.findVolatileRegister(); {
	case register == "":
	case in.IsMergeable():
		p.reportIntrinsic(in, finding{location: in.Origin.LocateKey("memory"), severity: severity, message: fmt.Sprintf(
			"%s changes while a thread runs, but with memory %q two reads are merged into one", register, in.Memory)})
	default:
		p.reportIntrinsic(in, finding{location: in.locateAttribute(nvvm.Speculatable), severity: severity, message: fmt.Sprintf(
			"%s changes while a thread runs, but a speculatable read may be made at any other time", register)})
	}
}

func checkVolatileRegisterBuiltin(p *pass, b *nvvm.Builtin) {
	in := p.lowered
	if in == nil || b.Attrs&(nvvm.Const|nvvm.Pure) == 0 {
		return
	}
	if register, severity := in.findVolatileRegister(); register != "" {
		attribute := nvvm.BuiltinAttributes.ListKeywords(b.Attrs & (nvvm.Const | nvvm.Pure))[0]
		p.reportDefinition(p.wrapBuiltin(b), finding{
			location: b.Origin.LocateKey("builtin.attrs").WithWord(attribute), severity: severity, topic: "builtin",
			message: fmt.Sprintf("%s changes while a thread runs, but %s is %s, which lets Clang merge two reads into one", register, b.Name, attribute),
			fix:     fmt.Sprintf("remove %q from the builtin's attrs", attribute),
		})
	}
}

func checkSpecialRegisterWidths(p *pass, in *parsedIntrinsic) {
	for read := range in.scanSpecialReads() {
		s := read.statement
		types := s.FilterModifiers(ptx.IsType)
		if len(types) == 0 || s.Opcode != "mov" && s.Opcode != "cvt" || strings.HasPrefix(string(s.GetOperand(1)), "{") {
			continue
		}
		bits := ptx.GetScalarBits(types[len(types)-1])
		location, topic := in.Origin.LocateKey("asm").WithWord(types[len(types)-1]), "read"
		if index := getSoleReference(s.GetOperand(0)); s.Opcode == "mov" && index >= 0 && bits == read.Bits {
			bits, location, topic = read.form.GetOperandType(index).GetInfo().Bits, in.LocateOperand(index), "result"
		}
		// Legacy PTX reads %tid and %ntid in 16 bits, which hold all of their values.
		isLossless := bits >= 16 && bits < read.Bits && read.LegalValues != nil &&
			!slices.ContainsFunc(read.LegalValues, func(value int64) bool { return uint64(value)>>bits != 0 })
		if bits != 0 && bits != read.Bits && !isLossless {
			fix := fmt.Sprintf("read it with .u%d into an i%[1]d, and convert it with cvt if another width is intended", read.Bits)
			if read.Bits == 1 {
				fix = "read it with .pred into an i1"
			}
			p.reportIntrinsic(in, finding{location: location, topic: topic, fix: fix, message: fmt.Sprintf(
				"%s is %s wide, but %s reads it into %d: the value is truncated or invalid", read.name, diag.FormatCount(read.Bits, "bit"), s.FormatMnemonic(), bits)})
		}
	}
}

// getSoleReference returns N if operand is exactly $N, and otherwise -1.
func getSoleReference(operand ptx.Operand) int {
	for index := range operand.ScanReferences() {
		if string(operand) == nvvm.FormatReference(index) {
			return index
		}
	}
	return -1
}

func checkResultRanges(p *pass, in *parsedIntrinsic) {
	for index := range in.Ret {
		o := &in.Ret[index]
		if !o.Range.IsBounded() || !o.Type.IsInteger() {
			continue
		}
		for i := range in.forms {
			source, values, bits := in.forms[i].listLegalValues(index)
			// The range bounds a bit pattern, which the spec can write as signed or as unsigned.
			excluded := slices.IndexFunc(values, func(value int64) bool {
				return !o.Range.ContainsValue(value) && (bits != o.Type.GetInfo().Bits || !o.Range.ContainsValue(o.Type.WrapConstant(value)))
			})
			if excluded < 0 {
				continue
			}
			fix := "remove the range"
			if low, high := slices.Min(values), slices.Max(values); low >= 0 && high < 1<<31 {
				fix = fmt.Sprintf("write range(%d..%d), or remove the range", min(low, o.Range.Min), max(high, o.Range.Max))
			}
			p.reportIntrinsic(in, finding{location: in.LocateOperand(index).WithWord("range"), fix: fix, message: fmt.Sprintf(
				"%s can be %d, which range(%s) excludes: that value becomes poison", source, values[excluded], o.Range)})
		}
	}
}

// listLegalValues follows a result back through copies and extensions. It returns
// the source, values that the source can have, and the source's width.
func (f *parsedForm) listLegalValues(resultIndex int) (source string, values []int64, bits int) {
	register := ptx.Register{Name: nvvm.FormatReference(resultIndex), OperandIndex: resultIndex}
	bits = f.GetOperandType(resultIndex).GetInfo().Bits
	for i := len(f.Statements) - 1; i >= 0; i-- {
		s := &f.Statements[i]
		if position := slices.Index(f.ListWrites(s), register); position < 0 {
			continue
		} else if position > 0 || strings.ContainsAny(string(s.Operands[0]), "{") {
			break
		}
		if s.Opcode != "mov" && s.Opcode != "cvt" {
			if f.hasUnconstrainedSources(s) {
				return "the result of " + s.FormatMnemonic(), s.ListLegalResults(), min(bits, 32)
			}
			break
		}
		if types := s.FilterModifiers(ptx.IsType); s.Opcode == "cvt" {
			if len(types) != 2 || types[1][0] != 'u' || types[0][0] == 'f' || ptx.GetScalarBits(types[0]) < ptx.GetScalarBits(types[1]) {
				break
			}
			bits = ptx.GetScalarBits(types[1])
		}
		operand := s.GetOperand(1)
		if literal, err := strconv.ParseInt(string(operand), 0, 64); err == nil {
			return "the result", []int64{literal}, bits
		}
		registers := slices.Collect(f.ScanRegisters(s, operand))
		if special := ptx.FindSpecialRegister(string(operand)); special != nil && (registers == nil || registers[0].Symbol == nil) {
			return nvvm.Asm(operand).FormatWithNames(f.Intrinsic), special.LegalValues, bits
		}
		if len(registers) != 1 {
			break
		}
		register = registers[0]
	}
	return "", nil, 0
}

// hasUnconstrainedSources reports whether every source is an argument that takes any value.
func (f *parsedForm) hasUnconstrainedSources(s *ptx.Statement) bool {
	return !slices.ContainsFunc(s.GetSources(), func(source ptx.Operand) bool {
		index := getSoleReference(source)
		// A literal source of a collective instruction is a barrier number or a member mask.
		if index < 0 {
			return !s.IsCollective() || source != "-1" && !strings.EqualFold(string(source), "0xffffffff") && source != "0"
		}
		return index < len(f.Ret) || f.GetOperand(index).Range != nil || f.GetOperand(index).ImmArgDomain.IsBounded()
	})
}
