package verify

import (
	"cmp"
	"fmt"
	"sync"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/diag"
	"nvvmgen/gen/nvvm"
)

// status is the result for one definition. A greater status replaces a lesser one.
type status uint8

const (
	statusUnchecked status = iota
	statusPassed
	statusFailed
)

// recorder collects the results of one run of a checker. It is safe for concurrent use.
type recorder struct {
	sink *diag.List
	// usedSuppressions holds the location of each allow.RULE that suppressed a diagnostic.
	usedSuppressions sync.Map

	mu       sync.Mutex
	statuses map[string]status
}

func newRecorder(sink *diag.List) *recorder {
	return &recorder{sink: sink, statuses: map[string]status{}}
}

func (r *recorder) setStatus(name string, s status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses[name] = max(r.statuses[name], s)
}

// addDiagnostic reports diagnostic for the definition, unless the spec suppresses its rule.
func (r *recorder) addDiagnostic(d definition, diagnostic diag.Diagnostic) {
	diagnostic.Family, diagnostic.Name, diagnostic.Severity = d.origin.Family, d.name, cmp.Or(diagnostic.Severity, diag.Error)
	result := statusPassed
	if !r.isSuppressed(d.origin, diagnostic.Rule) {
		result = statusFailed
		r.sink.AddDiagnostic(diagnostic)
	}
	if diagnostic.Severity == diag.Error {
		r.setStatus(d.id, result)
	}
}

func (r *recorder) isSuppressed(origin *nvvm.Origin, rule string) bool {
	note, suppressed := origin.Allow[rule]
	if suppressed {
		r.usedSuppressions.Store(note.Location, true)
	}
	return suppressed
}

// countDefinitions returns the counts of the distinct definitions.
func (r *recorder) countDefinitions(definitions []definition) Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[status]int{}
	for _, group := range collections.GroupByKey(definitions, func(d definition) string { return d.id }) {
		counts[r.statuses[group[0].id]]++
	}
	return Counts{Passed: counts[statusPassed], Failed: counts[statusFailed], Skipped: counts[statusUnchecked]}
}

// reportUnusedSuppressions warns of each allow.RULE for a ptxas rule that suppressed nothing.
func (r *recorder) reportUnusedSuppressions(definitions []definition) {
	for _, d := range definitions {
		for _, rule := range nvvm.PtxasRules {
			note, suppressed := d.origin.Allow[rule]
			if _, used := r.usedSuppressions.Load(note.Location); suppressed && !used {
				r.sink.AddDiagnostic(diag.Diagnostic{
					Location: note.Location, Severity: diag.Warning, Rule: "waiver", Family: d.origin.Family, Name: d.name,
					Message: fmt.Sprintf("allow.%s suppresses nothing, and would hide a future diagnostic", rule), Fix: "remove the suppression",
				})
			}
		}
	}
}
