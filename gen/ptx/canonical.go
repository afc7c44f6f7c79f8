package ptx

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// CanonicalizeProgram returns a key that is equal for two texts only if they compute the
// same results with the same effects. It is equal for the spellings of one
// operation; it does not apply algebraic identities. operandBits[N] is the
// register width of $N.
//
// Code without branches is reduced to its effects in order and the final value of
// each result, so scratch registers and the order of independent arithmetic do
// not count. Code with branches keeps its order, with symbols numbered by first use.
func CanonicalizeProgram(text string, operandBits []int) string {
	c := canonicalizer{Program: ParseProgram(text), operandBits: operandBits, values: map[Register]string{}, symbolNames: map[symbolKey]string{}}
	if !c.Balanced {
		return strings.Join(strings.Fields(text), "")
	}
	c.hasBranches = slices.ContainsFunc(c.Statements, func(s Statement) bool { return s.Traits&(Branches|Terminates) != 0 })
	var lines []string
	for i := range c.Statements {
		s := &c.Statements[i]
		line, op := c.formatStatement(s)
		if c.hasBranches || !c.isPure(s) {
			lines = append(lines, line)
			// Two equal loads can return different values.
			line += " #" + strconv.Itoa(len(lines))
		}
		if !c.hasBranches {
			c.assignValues(s, op, line)
		}
	}
	var results []string
	for register, value := range c.values {
		if register.Symbol == nil && register != CarryFlag {
			results = append(results, register.Name+" = "+value)
		}
	}
	slices.Sort(results)
	return strings.Join(append(lines, results...), "\n")
}

type canonicalizer struct {
	*Program
	operandBits []int
	hasBranches bool
	// values holds the current value of each register that code without branches has written.
	values      map[Register]string
	symbolNames map[symbolKey]string
}

// symbolKey identifies one name of a declaration, which can declare several: %r<4>.
type symbolKey struct {
	symbol *Symbol
	name   string
}

// volatileRegisterPrefixes are the special registers that can change between two reads.
var volatileRegisterPrefixes = []string{"%clock", "%globaltimer", "%pm", "%smid", "%warpid"}

// isPure reports whether the results of s depend only on its operands, and s has no other effect.
func (c *canonicalizer) isPure(s *Statement) bool {
	isVolatile := func(r Register) bool {
		return r.Symbol == nil && slices.ContainsFunc(volatileRegisterPrefixes, func(prefix string) bool { return strings.HasPrefix(r.Name, prefix) })
	}
	return s.IsKnown() && !s.IsCollective() && s.Traits&(SideEffect|NoDestination) == 0 && s.GetOrdering() == Weak &&
		!slices.ContainsFunc(s.Operands, Operand.IsAddress) && !slices.ContainsFunc(c.ListReads(s), isVolatile)
}

// formatStatement returns the canonical text of s, and its operation with canonical sources.
func (c *canonicalizer) formatStatement(s *Statement) (string, operation) {
	op := normalizeOperation(s, c.getDestinationBits(s))
	destinationCount := len(s.GetDestinations())
	op.operands = make([]string, len(s.Operands))
	for i, operand := range s.Operands {
		op.operands[i] = c.formatOperand(s, operand, getLiteralType(s, i), i < destinationCount)
	}
	op.orderOperands(s)
	line := op.opcode + "." + strings.Join(op.modifiers, ".") + " " + strings.Join(op.operands, ", ")
	if s.Guard != "" {
		line += " if " + c.formatOperand(s, s.Guard, "", false) + " is " + strconv.FormatBool(!s.GuardNegated)
	}
	if c.hasBranches {
		return line, op
	}
	// A guarded or accumulating statement also depends on its destinations' previous values.
	if s.Guard != "" || s.AccumulateOperand > 0 {
		for _, register := range c.ListWrites(s) {
			line += " was " + c.getValue(register)
		}
	}
	if s.Traits&ReadsCarry != 0 {
		line += " carry " + c.getValue(CarryFlag)
	}
	return line, op
}

// getDestinationBits returns the width of the intrinsic operand that s writes first, or 0.
func (c *canonicalizer) getDestinationBits(s *Statement) int {
	for index := range s.GetOperand(0).ScanReferences() {
		if index < len(c.operandBits) {
			return c.operandBits[index]
		}
	}
	return 0
}

// assignValues names the value of each register that s writes after line, its canonical text.
func (c *canonicalizer) assignValues(s *Statement, op operation, line string) {
	writes := c.ListWrites(s)
	isScalar := func(operand Operand) bool { return !strings.HasPrefix(string(operand), "{") }
	if op.opcode == "mov" && len(writes) == 1 && len(s.Operands) == 2 && s.Guard == "" && c.isPure(s) && isScalar(s.Operands[0]) && isScalar(s.Operands[1]) {
		c.values[writes[0]] = op.operands[1]
		return
	}
	// A digest keeps the length of a value independent of the depth of its expression.
	digest := sha256.Sum256([]byte(line))
	for i, register := range writes {
		c.values[register] = "v" + hex.EncodeToString(digest[:16]) + "_" + strconv.Itoa(i)
	}
}

func (c *canonicalizer) getValue(register Register) string {
	if value, written := c.values[register]; written {
		return value
	}
	if register.Symbol != nil {
		return "undefined"
	}
	return register.Name
}

// formatOperand returns the operand's canonical tokens, with literals read as literalType.
func (c *canonicalizer) formatOperand(s *Statement, operand Operand, literalType string, isDestination bool) string {
	tokens := slices.Collect(ScanTokens(string(operand)))
	var parts []string
	for i := 0; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token.Kind == Number:
			isNegated := i > 0 && tokens[i-1].Text == "-" && (i == 1 || strings.ContainsAny(tokens[i-2].Text, "{[(,+"))
			if isNegated {
				parts = parts[:len(parts)-1]
			}
			literal := normalizeLiteral(token.Text, isNegated, literalType)
			if last := len(parts) - 1; literal == "0" && operand.IsAddress() && parts[last] == "+" && tokens[i+1].Text == "]" {
				parts = parts[:last]
			} else {
				parts = append(parts, literal)
			}
		case token.Text == "WARP_SZ":
			parts = append(parts, "32")
		case token.Kind == Reference || token.Kind == Identifier && token.Text != "_":
			selector := ""
			if i+1 < len(tokens) && tokens[i+1].Kind == Modifier {
				selector, i = tokens[i+1].Text, i+1
			}
			parts = append(parts, c.formatName(s, token, selector, isDestination))
		default:
			parts = append(parts, token.Text)
		}
	}
	return strings.Join(parts, " ")
}

// formatName returns the canonical text of a register, variable or label with its component selector.
func (c *canonicalizer) formatName(s *Statement, name Token, selector string, isDestination bool) string {
	symbol := c.FindSymbol(s, name.Text)
	switch {
	case symbol != nil && symbol.Kind == LabelSymbol:
		return c.formatLabel(s, symbol)
	case symbol != nil && (symbol.Kind == VariableSymbol || c.hasBranches):
		return c.numberSymbol(symbol, name.Text) + selector
	case c.hasBranches:
		return name.Text + selector
	}
	var values []string
	for register := range c.ScanRegisters(s, Operand(name.Text+selector)) {
		if isDestination {
			values = append(values, "out")
		} else {
			values = append(values, c.getValue(register))
		}
	}
	switch {
	case values == nil:
		return name.Text + selector
	case len(values) > 1:
		return "{ " + strings.Join(values, " , ") + " }"
	case symbol != nil && symbol.LaneCount > 0, symbol == nil && name.Kind == Identifier && !isDestination:
		// The register includes the selector.
		return values[0]
	}
	return values[0] + selector
}

func (c *canonicalizer) formatLabel(s *Statement, label *Symbol) string {
	if label.Targets == nil {
		return "@" + strconv.Itoa(label.StatementIndex)
	}
	text := "targets"
	for _, target := range c.ListBranchTargets(s) {
		text += " @" + strconv.Itoa(target)
	}
	return text
}

// numberSymbol names a symbol by its first use. A variable's name includes its
// state space, type, size and initializer.
func (c *canonicalizer) numberSymbol(symbol *Symbol, name string) string {
	key := symbolKey{symbol, name}
	if _, numbered := c.symbolNames[key]; numbered {
		return c.symbolNames[key]
	}
	text := "s" + strconv.Itoa(len(c.symbolNames))
	if symbol.Kind == VariableSymbol {
		declaration, _, _ := strings.Cut(c.Text[strings.LastIndexByte(c.Text[:symbol.Offset], ';')+1:], ";")
		for token := range ScanTokens(declaration) {
			if token.Kind == Modifier || token.Kind == Number || token.Text == "-" {
				text += ":" + normalizeLiteral(token.Text, false, "")
			}
		}
	}
	c.symbolNames[key] = text
	return text
}
