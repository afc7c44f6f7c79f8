package ptx

import (
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
)

// Program is a parsed sequence of PTX statements.
type Program struct {
	Text string
	// Statements are the instructions. Declarations and labels are in Symbols.
	Statements []Statement
	Symbols    []*Symbol
	// Balanced reports whether every brace, bracket and parenthesis is closed
	// in order, within its statement or scope.
	Balanced bool
}

// Statement is one instruction.
type Statement struct {
	// Guard is the predicate after "@" or "@!", or "".
	Guard        Operand
	GuardNegated bool
	Opcode       string
	// Modifiers follow Opcode, and have no leading dot.
	Modifiers []string
	Operands  []Operand
	// Offset and End delimit the statement in Program.Text, without its semicolon.
	Offset, End int
	Scope       *Scope
	// Instruction is the statement's row of the instruction table. It is never nil.
	*Instruction
}

// Scope is a block in braces. The nil Scope is the top level.
type Scope struct {
	Parent *Scope
}

// SymbolKind classifies a Symbol.
type SymbolKind uint8

// The symbol kinds.
const (
	RegisterSymbol SymbolKind = iota
	// VariableSymbol is declared in a state space such as .local or .shared.
	VariableSymbol
	LabelSymbol
)

// Symbol is a name that a program declares.
type Symbol struct {
	Kind SymbolKind
	Name string
	// Count is N for the parameterized declaration "%r<N>", and otherwise 0.
	Count int
	// LaneCount is the length of a vector register, and otherwise 0.
	LaneCount int
	// Scope is nil for a symbol that is declared outside all braces.
	Scope *Scope
	// Offset locates Name in Program.Text.
	Offset int
	// StatementIndex is the index of the first statement after the declaration.
	StatementIndex int
	// Targets are the labels of a .branchtargets list.
	Targets []string
}

type parser struct {
	*Program
	token Token
	scope *Scope
}

// ParseProgram parses a function body or a part of one. It accepts any text: ptxas is
// the authority on what is valid.
func ParseProgram(text string) *Program {
	p := parser{Program: &Program{Text: text, Balanced: true}, token: scanToken(text, 0)}
	for p.token.Kind != EndOfText {
		switch {
		case p.acceptToken(";"):
		case p.acceptToken("{"):
			p.scope = &Scope{p.scope}
		case p.acceptToken("}"):
			if p.Balanced = p.Balanced && p.scope != nil; p.scope != nil {
				p.scope = p.scope.Parent
			}
		case p.token.Kind == Modifier:
			p.parseDirective()
		default:
			p.parseStatement()
		}
	}
	p.Balanced = p.Balanced && p.scope == nil
	return p.Program
}

func (p *parser) nextToken() Token {
	token := p.token
	p.token = scanToken(p.Text, token.End)
	return token
}

func (p *parser) acceptToken(text string) bool {
	if p.token.Text != text {
		return false
	}
	p.nextToken()
	return true
}

func (p *parser) declareSymbol(kind SymbolKind, name Token) *Symbol {
	symbol := &Symbol{Kind: kind, Name: name.Text, Scope: p.scope, Offset: name.Offset, StatementIndex: len(p.Statements)}
	p.Symbols = append(p.Symbols, symbol)
	return symbol
}

func (p *parser) parseStatement() {
	s := Statement{Offset: p.token.Offset, Scope: p.scope}
	if p.acceptToken("@") {
		s.GuardNegated = p.acceptToken("!")
		s.Guard = Operand(p.nextToken().Text)
	}
	if p.token.Kind == Identifier || p.token.Kind == Reference {
		opcode := p.nextToken()
		if p.acceptToken(":") {
			label := p.declareSymbol(LabelSymbol, opcode)
			if p.acceptToken(".branchtargets") {
				targets, _ := p.parseOperands(0)
				for _, target := range targets {
					label.Targets = append(label.Targets, string(target))
				}
			}
			return
		}
		s.Opcode, s.End = opcode.Text, opcode.End
	}
	var buffer [16]string
	modifiers := buffer[:0]
	for p.token.Kind == Modifier {
		modifier := p.nextToken()
		modifiers, s.End = append(modifiers, modifier.Text[1:]), modifier.End
	}
	s.Modifiers = append([]string(nil), modifiers...)
	s.Operands, s.End = p.parseOperands(max(s.End, s.Offset))
	s.Instruction = FindInstruction(s.Opcode, s.Modifiers)
	p.Statements = append(p.Statements, s)
}

// parseOperands parses up to the end of the statement. It returns the offset
// after the last operand, or end if there is none.
func (p *parser) parseOperands(end int) ([]Operand, int) {
	var buffer [16]Operand
	var closers []byte
	operands, start := buffer[:0], -1
	for ; p.token.Kind != EndOfText; p.nextToken() {
		mark := p.token.Text[0]
		if mark == ';' || mark == '}' && len(closers) == 0 {
			break
		}
		switch mark {
		case ',':
			if len(closers) == 0 && start >= 0 {
				operands, start = append(operands, Operand(p.Text[start:end])), -1
				continue
			}
		case '[', '{', '(':
			closers = append(closers, "]})"[strings.IndexByte("[{(", mark)])
		case ']', '}', ')':
			last := len(closers) - 1
			p.Balanced = p.Balanced && last >= 0 && closers[last] == mark
			closers = closers[:max(last, 0)]
		}
		if end = p.token.End; start < 0 {
			start = p.token.Offset
		}
	}
	if start >= 0 {
		operands = append(operands, Operand(p.Text[start:end]))
	}
	p.Balanced = p.Balanced && len(closers) == 0
	return append([]Operand(nil), operands...), end
}

var (
	variableSpaces = []string{".local", ".shared", ".global", ".const", ".param"}
	vectorLengths  = map[string]int{".v2": 2, ".v4": 4, ".v8": 8}
)

// parseDirective records the symbols of a declaration, and skips any other directive.
func (p *parser) parseDirective() {
	kind, isDeclaration, laneCount := VariableSymbol, false, 0
	for p.token.Kind == Modifier || p.token.Kind == Number {
		text := p.nextToken().Text
		if text == ".reg" {
			kind = RegisterSymbol
		}
		isDeclaration = isDeclaration || text == ".reg" || slices.Contains(variableSpaces, text)
		laneCount = max(laneCount, vectorLengths[text])
	}
	offset := p.token.Offset
	declarators, _ := p.parseOperands(offset)
	for _, declarator := range declarators {
		offset += strings.Index(p.Text[offset:], string(declarator))
		if name := scanToken(p.Text, offset); isDeclaration && name.Kind == Identifier {
			symbol := p.declareSymbol(kind, name)
			if next := scanToken(p.Text, name.End); next.Text == "<" {
				symbol.Count, _ = strconv.Atoi(scanToken(p.Text, next.End).Text)
			}
			symbol.LaneCount = laneCount
		}
		offset += len(declarator)
	}
}

// FindSymbol returns the symbol that name refers to in statement s, or nil. A
// label is visible in its whole scope, and any other symbol after its declaration.
func (p *Program) FindSymbol(s *Statement, name string) *Symbol {
	for scope := s.Scope; ; scope = scope.Parent {
		for _, symbol := range p.Symbols {
			if symbol.Scope == scope && symbol.declaresName(name) && (symbol.Kind == LabelSymbol || symbol.Offset < s.Offset) {
				return symbol
			}
		}
		if scope == nil {
			return nil
		}
	}
}

func (symbol *Symbol) declaresName(name string) bool {
	suffix, hasPrefix := strings.CutPrefix(name, symbol.Name)
	if !hasPrefix || symbol.Count == 0 {
		return hasPrefix && suffix == ""
	}
	index, err := strconv.Atoi(suffix)
	return err == nil && index < symbol.Count
}

// FormatMnemonic returns the opcode and the modifiers, joined by dots.
func (s *Statement) FormatMnemonic() string {
	return strings.Join(append([]string{s.Opcode}, s.Modifiers...), ".")
}

// HasModifier reports whether the statement has the modifier, given without its dot.
func (s *Statement) HasModifier(modifier string) bool { return slices.Contains(s.Modifiers, modifier) }

// FilterModifiers returns the modifiers that satisfy predicate, in order.
func (s *Statement) FilterModifiers(predicate func(string) bool) []string {
	return collections.FilterSlice(s.Modifiers, predicate)
}

// GetOperand returns the operand at index, or "" if the statement has too few.
func (s *Statement) GetOperand(index int) Operand {
	if index < len(s.Operands) {
		return s.Operands[index]
	}
	return ""
}
