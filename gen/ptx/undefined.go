package ptx

import "slices"

// Dataflow holds the registers that each statement of a program reads and writes.
type Dataflow struct {
	*Program
	Reads, Writes [][]Register
	successors    [][]int
	// firstAccesses holds the index of the first statement that accesses each register.
	firstAccesses map[Register]int
	// straightLineCount is the number of statements before the first guard or control transfer.
	straightLineCount int
}

// AnalyzeDataflow lists the accesses of each statement. A statement that the
// instruction table lacks may write every register that it names outside
// brackets, so it reads only its guard and its addresses for certain.
func (p *Program) AnalyzeDataflow() *Dataflow {
	count := len(p.Statements)
	flow := &Dataflow{p, make([][]Register, count), make([][]Register, count), make([][]int, count), map[Register]int{}, count}
	for i := range p.Statements {
		s := &p.Statements[i]
		flow.successors[i] = p.ListSuccessors(i)
		if s.IsKnown() {
			flow.Reads[i], flow.Writes[i] = p.ListReads(s), p.ListWrites(s)
			continue
		}
		flow.Reads[i] = slices.Collect(p.ScanRegisters(s, s.Guard))
		for _, operand := range s.Operands {
			if operand.IsAddress() {
				flow.Reads[i] = slices.AppendSeq(flow.Reads[i], p.ScanRegisters(s, operand))
			} else {
				flow.Writes[i] = slices.AppendSeq(flow.Writes[i], p.ScanRegisters(s, operand))
			}
		}
		if s.HasModifier("cc") {
			flow.Writes[i] = append(flow.Writes[i], CarryFlag)
		}
	}
	for i := count - 1; i >= 0; i-- {
		for _, register := range slices.Concat(flow.Reads[i], flow.Writes[i]) {
			flow.firstAccesses[register] = i
		}
		if s := &p.Statements[i]; s.Guard != "" || s.Traits&(Branches|Terminates) != 0 {
			flow.straightLineCount = i
		}
	}
	return flow
}

// pathState is a point on a path that has not written the register under analysis.
type pathState struct {
	index int
	// predicate, if not "", is known to have predicateValue on this path.
	predicate      Operand
	predicateValue bool
}

// overwrittenPredicate replaces a predicate whose register was written again.
const overwrittenPredicate = "?"

// FindUndefinedRead returns a statement that reads register before any write. With
// isLiveOut, the end of the program is a read, with a nil reader. Each path tracks one
// predicate; writes under two different predicates are assumed to cover all cases.
func (f *Dataflow) FindUndefinedRead(register Register, isLiveOut bool) (reader *Statement, isUndefined bool) {
	visited := map[pathState]bool{}
	// Starting at the first access keeps the analysis of straight-line code linear.
	for pending := []pathState{{index: min(f.firstAccesses[register], f.straightLineCount)}}; len(pending) > 0; {
		state := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; visited[state] {
			continue
		}
		visited[state] = true
		switch isEnd := state.index == len(f.Statements); {
		case isEnd && isLiveOut:
			return nil, true
		case !isEnd && f.readsOnPath(state, register):
			return &f.Statements[state.index], true
		case !isEnd:
			pending = append(pending, f.listUndefinedSuccessors(state, register)...)
		}
	}
	return nil, false
}

func (f *Dataflow) readsOnPath(state pathState, register Register) bool {
	s := &f.Statements[state.index]
	switch {
	case !slices.Contains(f.Reads[state.index], register):
		return false
	case state.predicate == "" || string(s.Guard) == register.Name:
		return true
	case s.Guard != "":
		return s.Guard == state.predicate && state.predicateValue != s.GuardNegated
	case s.Opcode == "selp" && s.GetOperand(3) == state.predicate:
		selected := s.GetOperand(2)
		if state.predicateValue {
			selected = s.GetOperand(1)
		}
		return slices.Contains(slices.Collect(f.ScanRegisters(s, selected)), register)
	}
	return s.Opcode != "selp"
}

// listUndefinedSuccessors returns the states after state in which register is still undefined.
func (f *Dataflow) listUndefinedSuccessors(state pathState, register Register) []pathState {
	s := &f.Statements[state.index]
	writes := slices.Contains(f.Writes[state.index], register)
	executed, skipped := state, state
	skipped.index++
	mayExecute, maySkip := true, s.Guard != ""
	switch {
	case s.Guard == "":
	case s.Guard == state.predicate:
		mayExecute = state.predicateValue != s.GuardNegated
		maySkip = !mayExecute
	case state.predicate != "":
		maySkip = !writes
	case writes || s.Traits&(Branches|Terminates) != 0:
		executed.predicate, executed.predicateValue = s.Guard, !s.GuardNegated
		skipped.predicate, skipped.predicateValue = s.Guard, s.GuardNegated
	}
	var states []pathState
	if maySkip {
		states = append(states, skipped)
	}
	if !mayExecute || writes || s.Traits&Terminates != 0 {
		return states
	}
	if slices.ContainsFunc(f.Writes[state.index], func(written Register) bool { return written.Name == string(state.predicate) }) {
		executed.predicate = overwrittenPredicate
	}
	for _, executed.index = range f.successors[state.index] {
		if s.Traits&Branches == 0 || s.Guard == "" || executed.index != state.index+1 {
			states = append(states, executed)
		}
	}
	return states
}

// CanReachEnd reports whether some path certainly runs past the last statement.
// An instruction that the table lacks might not return.
func (f *Dataflow) CanReachEnd() bool {
	// No statement writes this register, so it is undefined wherever the end is reached.
	_, reachesEnd := f.FindUndefinedRead(Register{OperandIndex: -1, Name: "unwritten"}, true)
	return reachesEnd && !slices.ContainsFunc(f.Statements, func(s Statement) bool { return !s.IsKnown() })
}
