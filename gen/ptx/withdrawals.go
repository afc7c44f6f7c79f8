package ptx

// Withdrawal is a form that later versions of PTX reject.
type Withdrawal struct {
	Description string
	// SM and Version are the lowest target and PTX version that reject the form.
	SM, Version uint8

	pattern string
	// missingModifier is what later versions require. The form remains valid with exemptType.
	missingModifier, exemptType string
}

var withdrawals = []Withdrawal{
	{Description: "shfl without .sync", SM: 70, Version: 64, pattern: "shfl", missingModifier: "sync"},
	{Description: "vote without .sync", SM: 70, Version: 64, pattern: "vote", missingModifier: "sync"},
	{Description: "wmma without .aligned", Version: 63, pattern: "wmma", missingModifier: "aligned"},
	{Description: ".satfinite on a floating-point wmma.mma", Version: 65, pattern: "wmma.mma.satfinite", exemptType: "s32"},
}

// ListWithdrawals returns the withdrawals that apply to the statement. With
// isPartial, the backend's C++ may print a modifier that the text lacks.
func (s *Statement) ListWithdrawals(isPartial bool) []Withdrawal {
	var matches []Withdrawal
	for _, w := range withdrawals {
		lacksModifier := w.missingModifier == "" || !isPartial && !s.HasModifier(w.missingModifier)
		if s.MatchesPattern(w.pattern) && lacksModifier && !s.HasModifier(w.exemptType) {
			matches = append(matches, w)
		}
	}
	return matches
}
