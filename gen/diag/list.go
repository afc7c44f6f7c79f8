package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Severity says whether a finding stops a run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// MergedDiagnostic is one diagnostic, with every intrinsic that has it.
type MergedDiagnostic struct {
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Column     int      `json:"column"`
	Severity   Severity `json:"severity"`
	Rule       string   `json:"rule"`
	Message    string   `json:"message"`
	Intrinsics []string `json:"intrinsics"`
	Fix        string   `json:"fix,omitempty"`

	excerpt    string
	caretIndex int
}

// Diagnostic is a finding about one intrinsic, before it is merged and its location is resolved.
type Diagnostic struct {
	Location Location
	Severity Severity
	Rule     string
	Family   string
	Name     string
	// Topic tells apart the diagnostics that one rule has with one location. The
	// variants of a family that share it make one finding.
	Topic   string
	Message string
	Fix     string

	// isWordSpecific is set where the diagnostic is the word at its location, so that two
	// misspelt words of one list are two findings.
	isWordSpecific bool
}

// List merges diagnostics into findings. It is safe for concurrent use.
type List struct {
	mu     sync.Mutex
	groups map[groupKey]*group
}

type groupKey struct {
	location            Location
	severity            Severity
	rule, family, topic string
}

type group struct {
	first Diagnostic
	names []string
}

// AddDiagnostic records a diagnostic.
func (l *List) AddDiagnostic(p Diagnostic) {
	key := groupKey{p.Location.WithWord(""), p.Severity, p.Rule, p.Family, cmp.Or(p.Topic, p.Message)}
	if p.isWordSpecific {
		key.location = p.Location
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	g := l.groups[key]
	switch {
	case g == nil:
		if l.groups == nil {
			l.groups = map[groupKey]*group{}
		}
		g = &group{first: p}
		l.groups[key] = g
	case p.sortsBefore(&g.first):
		g.first = p
	}
	if p.Name != "" {
		g.names = append(g.names, p.Name)
	}
}

// sortsBefore picks a finding's wording, whichever goroutine came first.
func (p *Diagnostic) sortsBefore(other *Diagnostic) bool {
	return cmp.Or(cmp.Compare(p.Name, other.Name), cmp.Compare(p.Message, other.Message), cmp.Compare(p.Fix, other.Fix)) < 0
}

// mergeGroupsByOffset joins the groups whose words lead to one position. A word that an axis
// supplies differs from variant to variant, and is not in the text at all.
func (l *List) mergeGroupsByOffset() map[groupKey]*group {
	joined := make(map[groupKey]*group, len(l.groups))
	for key, g := range l.groups {
		if g.first.isWordSpecific && key.location.File != nil {
			key.location = Location{File: key.location.File, Offset: key.location.computeOffset()}
		}
		into := joined[key]
		if into == nil {
			into = &group{first: g.first}
			joined[key] = into
		}
		if into.names = append(into.names, g.names...); g.first.sortsBefore(&into.first) {
			into.first = g.first
		}
	}
	return joined
}

// HasErrors reports whether any diagnostic is an error.
func (l *List) HasErrors() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key := range l.groups {
		if key.severity == Error {
			return true
		}
	}
	return false
}

// MergeDiagnostics returns the merged findings in the order of their locations.
func (l *List) MergeDiagnostics() []MergedDiagnostic {
	l.mu.Lock()
	defer l.mu.Unlock()
	findings := make([]MergedDiagnostic, 0, len(l.groups))
	for _, g := range l.mergeGroupsByOffset() {
		slices.Sort(g.names)
		g.names = slices.Compact(g.names)
		p := g.first
		f := MergedDiagnostic{
			File: "nvvmgen", Line: 1, Column: 1, Severity: p.Severity, Rule: p.Rule,
			Message: p.Message, Fix: p.Fix, Intrinsics: append([]string{}, g.names...),
		}
		if p.Location.File != nil {
			f.File = p.Location.File.Name
			offset := p.Location.computeOffset()
			f.Line, f.Column = p.Location.File.getLineAndColumn(offset)
			f.excerpt, f.caretIndex = p.Location.File.getExcerpt(offset, f.Column)
		}
		findings = append(findings, f)
	}
	slices.SortFunc(findings, func(a, b MergedDiagnostic) int {
		if c := cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message), slices.Compare(a.Intrinsics, b.Intrinsics))
	})
	return findings
}

// SpecError is an error in a piece of the user's text.
type SpecError struct {
	// Rule overrides the rule that the error is reported under.
	Rule string
	// Word is the part of the text that is wrong.
	Word    string
	Topic   string
	Message string
}

func (m *SpecError) Error() string { return m.Message }

// NewSpecError returns an error at word. Errors of one format share a topic.
func NewSpecError(word, format string, args ...any) *SpecError {
	return &SpecError{Word: word, Topic: format, Message: fmt.Sprintf(format, args...)}
}

// WithRule returns the error, to be reported under rule.
func (m *SpecError) WithRule(rule string) *SpecError {
	m.Rule = rule
	return m
}

// WithError fills in the diagnostic's message from err, and narrows its location.
func (p Diagnostic) WithError(err error) Diagnostic {
	p.Message = err.Error()
	if m, ok := errors.AsType[*SpecError](err); ok {
		p.Location, p.Topic, p.Rule = p.Location.WithWord(m.Word), m.Topic, cmp.Or(m.Rule, p.Rule)
		p.isWordSpecific = true
	}
	return p
}
