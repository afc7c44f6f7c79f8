package ptx

import (
	"iter"
	"slices"
	"strings"
)

// Register is a storage location that a statement reads or writes. It is comparable.
type Register struct {
	// Name is as written: "$2", "%r1" or "%tid.x". Only a name that the program
	// does not declare includes its component selector.
	Name string
	// OperandIndex is N for $N, and otherwise -1.
	OperandIndex int
	// Symbol is the declaration of a scratch register, and otherwise nil.
	Symbol *Symbol
	// Lane is the component of a vector scratch register.
	Lane int
}

// CarryFlag is the condition code that .cc writes and addc, subc and madc read.
var CarryFlag = Register{Name: "CC.CF", OperandIndex: -1}

// ScanRegisters yields the registers in an operand of s. Labels, variables and
// undeclared names without "%" are not registers.
func (p *Program) ScanRegisters(s *Statement, operand Operand) iter.Seq[Register] {
	return func(yield func(Register) bool) {
		for name, selector := range operand.ScanNames() {
			register := Register{Name: name.Text, OperandIndex: name.GetOperandIndex()}
			if name.Kind == Identifier {
				register.Symbol = p.FindSymbol(s, name.Text)
			}
			lastLane := 0
			switch symbol := register.Symbol; {
			case name.Kind == Reference:
			case symbol == nil && name.Text[0] == '%':
				register.Name += selector
			case symbol == nil || symbol.Kind != RegisterSymbol:
				continue
			case symbol.LaneCount > 0 && selector == "":
				lastLane = symbol.LaneCount - 1
			case symbol.LaneCount > 0:
				register.Lane = max(strings.Index("xyzwrgba", selector[1:]), 0) % 4
				lastLane = register.Lane
			}
			for ; register.Lane <= lastLane; register.Lane++ {
				if !yield(register) {
					return
				}
			}
		}
	}
}

// GetDestinations returns the operands that the statement writes. For an opcode
// that the table lacks, it assumes the first operand, as in most of PTX.
func (s *Statement) GetDestinations() []Operand {
	switch {
	case s.Traits&NoDestination != 0 || len(s.Operands) == 0 || s.Operands[0].IsAddress():
		return nil
	case s.Traits&SecondDestination != 0:
		return s.Operands[:min(2, len(s.Operands))]
	}
	return s.Operands[:1]
}

// GetSources returns the operands that the statement reads, without its guard.
func (s *Statement) GetSources() []Operand {
	if s.AccumulateOperand > 0 && s.GetOperand(s.AccumulateOperand) != "0" {
		return s.Operands
	}
	return s.Operands[len(s.GetDestinations()):]
}

// ListReads returns the registers that s reads: its guard, its sources and the carry flag.
func (p *Program) ListReads(s *Statement) []Register {
	reads := slices.Collect(p.ScanRegisters(s, s.Guard))
	for _, source := range s.GetSources() {
		reads = slices.AppendSeq(reads, p.ScanRegisters(s, source))
	}
	if s.Traits&ReadsCarry != 0 {
		reads = append(reads, CarryFlag)
	}
	return reads
}

// ListWrites returns the registers that s writes when its guard holds.
func (p *Program) ListWrites(s *Statement) []Register {
	var writes []Register
	for _, destination := range s.GetDestinations() {
		writes = slices.AppendSeq(writes, p.ScanRegisters(s, destination))
	}
	if s.HasModifier("cc") {
		writes = append(writes, CarryFlag)
	}
	return writes
}

// ListBranchTargets returns the indexes of the statements that s can jump to.
// len(p.Statements) is the end of the program.
func (p *Program) ListBranchTargets(s *Statement) []int {
	if s.Traits&Branches == 0 || len(s.Operands) == 0 {
		return nil
	}
	names := []string{string(s.Operands[len(s.Operands)-1])}
	if list := p.FindSymbol(s, names[0]); list != nil && list.Targets != nil {
		names = list.Targets
	}
	var targets []int
	for _, name := range names {
		if label := p.FindSymbol(s, name); label != nil && label.Kind == LabelSymbol {
			targets = append(targets, label.StatementIndex)
		}
	}
	return targets
}

// ListSuccessors returns the indexes of the statements that can run after the
// statement at index. len(p.Statements) is the end of the program.
func (p *Program) ListSuccessors(index int) []int {
	s := &p.Statements[index]
	successors := p.ListBranchTargets(s)
	if s.Guard != "" || s.Traits&(Branches|Terminates) == 0 {
		successors = append(successors, index+1)
	}
	return successors
}
