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

// byteRange is the bytes of an operand that a register holds.
type byteRange struct{ operand, offset, size int }

// statement is one line of llc's output.
type statement struct {
	text string
	// mnemonic is "" unless the line is an instruction with no guard.
	mnemonic string
	// registers are llc's virtual registers in the line, in order.
	registers []string
	// destinationCount is the number of names in the first operand.
	destinationCount int
	// byteCount is the size of the type that ends the mnemonic.
	byteCount int
	// addressBase and addressOffset are those of the first operand in brackets.
	addressBase   string
	addressOffset int
	isDeclaration bool
}

var getRegisterPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^%(p|rs|r|rd|rq|f|fd|h|hh)\d+$`) })

func parseStatement(text string) statement {
	program := ptx.ParseProgram(text)
	s := statement{text: text, isDeclaration: len(program.Statements) == 0}
	for token := range ptx.ScanTokens(text) {
		if token.Text[0] == '%' && getRegisterPattern().MatchString(token.Text) {
			s.registers = append(s.registers, token.Text)
		}
	}
	if s.isDeclaration || program.Statements[0].Guard != "" {
		return s
	}
	instruction := &program.Statements[0]
	s.mnemonic = instruction.FormatMnemonic()
	if count := len(instruction.Modifiers); count > 0 {
		s.byteCount = ptx.GetScalarBits(instruction.Modifiers[count-1]) / 8
	}
	for token := range ptx.ScanTokens(string(instruction.GetOperand(0))) {
		if token.Kind == ptx.Identifier {
			s.destinationCount++
		}
	}
	if i := slices.IndexFunc(instruction.Operands, ptx.Operand.IsAddress); i >= 0 {
		for token := range ptx.ScanTokens(string(instruction.Operands[i])) {
			switch token.Kind {
			case ptx.Identifier:
				s.addressBase = token.Text
			case ptx.Number:
				s.addressOffset, _ = strconv.Atoi(token.Text)
			}
		}
	}
	return s
}

// tracer follows the operands of a call through the PTX of llvmir.Call.WriteOperandProbe.
type tracer struct {
	call       nvvm.Call
	addressing nvvm.Addressing
	code       []statement
	contents   map[string]byteRange
}

// traceOperands returns the assembly of the call alone. It is partial if some of the
// probe's own code, or a register that is no operand, remains.
func traceOperands(call nvvm.Call, a nvvm.Addressing, body string) (text nvvm.Asm, partial bool) {
	t := tracer{call, a, collections.MapSlice(ptx.SplitStatements(body), parseStatement), map[string]byteRange{}}
	end := slices.IndexFunc(t.code, func(s statement) bool { return s.text == "ret;" })
	if end < 0 {
		return "", false
	}
	t.code = t.code[:end]
	t.stripArguments()
	t.stripResults()
	return t.formatAssembly()
}

func (t *tracer) getOperandSize(operand int) int {
	operandType := t.call.GetOperandType(operand)
	return t.addressing.GetRegisterBits(operandType) * operandType.GetInfo().Registers / 8
}

func (t *tracer) recordRegisters(registers []string, operand, offset, size int) {
	for i, r := range registers {
		t.contents[r] = byteRange{operand, offset + i*size, size}
	}
}

// stripArguments removes the code that brings the arguments into registers.
func (t *tracer) stripArguments() {
	var parameters []int
	for i := len(t.call.Ret); i < t.call.CountOperands(); i++ {
		if !t.call.IsConstant(i) {
			parameters = append(parameters, i)
		}
	}
	compared := map[int]bool{}
	t.code = slices.DeleteFunc(t.code, func(s statement) bool {
		if strings.HasPrefix(s.mnemonic, "ld.param.") {
			_, parameterNumber, _ := strings.CutLast(s.addressBase, "_")
			if k, _ := strconv.Atoi(parameterNumber); k < len(parameters) {
				t.recordRegisters(s.registers, parameters[k], s.addressOffset, s.byteCount)
			}
			return true
		}
		if len(s.registers) != 2 || !strings.HasPrefix(s.mnemonic, "setp.ne.") {
			return false
		}
		from, ok := t.contents[s.registers[1]]
		if !ok || t.call.GetOperandType(from.operand) != nvvm.I1 || compared[from.operand] {
			return false
		}
		compared[from.operand], t.contents[s.registers[0]] = true, byteRange{operand: from.operand}
		return true
	})
	for len(t.code) > 0 && t.traceMove(t.code[0], true) {
		t.code = t.code[1:]
	}
}

// stripResults removes the code that stores the results.
func (t *tracer) stripResults() {
	next := len(t.call.Ret) - 1
	widened := map[int]bool{}
	for ; len(t.code) > 0; t.code = t.code[:len(t.code)-1] {
		s := t.code[len(t.code)-1]
		switch {
		case strings.HasPrefix(s.mnemonic, "st.param.") && len(t.call.Ret) == 1:
			t.recordRegisters(s.registers, 0, s.addressOffset, s.byteCount)
		case strings.HasPrefix(s.mnemonic, "st.volatile.") && len(t.call.Ret) > 1 && next >= 0 && len(s.registers) > 1:
			t.recordRegisters(s.registers[1:], next, 0, s.byteCount)
			next--
		case t.traceWidening(s, widened), t.traceMove(s, false):
		default:
			return
		}
	}
}

// traceWidening reports whether the statement extends a narrow result to 32 bits.
func (t *tracer) traceWidening(s statement, widened map[int]bool) bool {
	if len(s.registers) != 2 {
		return false
	}
	to, ok := t.contents[s.registers[0]]
	if !ok || to.operand >= len(t.call.Ret) || widened[to.operand] || to.size <= t.getOperandSize(to.operand) {
		return false
	}
	if !strings.HasPrefix(s.mnemonic, "selp.") && !strings.HasPrefix(s.mnemonic, "cvt.u32.") {
		return false
	}
	widened[to.operand], t.contents[s.registers[1]] = true, byteRange{to.operand, 0, t.getOperandSize(to.operand)}
	return true
}

// traceMove reports whether the statement only moves, packs or unpacks an
// argument (if isArgument) or a result, and if so records its registers. The last statement
// left is the instruction, even if it is a move.
func (t *tracer) traceMove(s statement, isArgument bool) bool {
	computations := collections.FilterSlice(t.code, func(s statement) bool {
		return !strings.HasPrefix(s.mnemonic, "st.") && !strings.HasPrefix(s.mnemonic, "cvt.u32.u16")
	})
	if !strings.HasPrefix(s.mnemonic, "mov.b") || len(s.registers) <= s.destinationCount || len(computations) < 2 && len(t.call.Ret) > 0 {
		return false
	}
	known, derived := s.registers[:s.destinationCount], s.registers[s.destinationCount:]
	if isArgument {
		known, derived = derived, known
	}
	first, ok := t.contents[known[0]]
	for i, r := range known {
		ok = ok && t.contents[r] == byteRange{first.operand, first.offset + i*first.size, first.size}
	}
	if !ok || isArgument == (first.operand < len(t.call.Ret)) || len(derived) > 1 && t.call.GetOperandType(first.operand).GetInfo().C.Lanes == 0 {
		return false
	}
	t.recordRegisters(derived, first.operand, first.offset, s.byteCount/len(derived))
	return true
}

// formatAssembly returns the remaining code with $N for the operands.
func (t *tracer) formatAssembly() (text nvvm.Asm, partial bool) {
	scratch := map[string]bool{}
	lines := make([]string, len(t.code))
	for i, s := range t.code {
		if s.isDeclaration {
			for _, r := range s.registers {
				scratch[r] = true
			}
		}
		var b strings.Builder
		// llc's labels have a dollar sign, which would read as an operand.
		rest := strings.ReplaceAll(s.text, "$", "")
		partial = partial || rest != s.text
		for k := 0; k < len(s.registers); k++ {
			before, after, _ := strings.Cut(rest, s.registers[k])
			b.WriteString(before)
			content, ok := t.contents[s.registers[k]]
			lanes := 0
			if ok && !scratch[s.registers[k]] {
				lanes = t.countLanes(s.registers[k:], content)
			}
			// A part of an operand, such as half of an i128, keeps llc's name.
			if lanes == 0 {
				partial, rest = partial || !scratch[s.registers[k]], after
				b.WriteString(s.registers[k])
				continue
			}
			for _, r := range s.registers[k+1 : k+lanes] {
				_, after, _ = strings.Cut(after, r)
			}
			b.WriteString(nvvm.FormatReference(content.operand))
			rest, k = after, k+lanes-1
		}
		lines[i] = b.String() + rest
	}
	return nvvm.Asm(strings.Join(lines, "\n")), partial
}

// countLanes returns how many of the registers hold one operand in order, or 0
// unless they hold all of it as the model counts its registers.
func (t *tracer) countLanes(registers []string, first byteRange) (n int) {
	for n = 1; n < len(registers) && first.size > 0; n++ {
		if t.contents[registers[n]] != (byteRange{first.operand, first.offset + n*first.size, first.size}) {
			break
		}
	}
	if first.offset != 0 || n != t.call.GetOperandType(first.operand).GetInfo().Registers || n*first.size < t.getOperandSize(first.operand) {
		return 0
	}
	return n
}
