package lint

import (
	"fmt"
	"strings"
)

const manualHeader = "# Lint rules\n\n" +
	"`nvvmgen lint` checks these rules, and `nvvmgen generate` writes nothing while one of them gives an error.\n" +
	"The rules analyze the parsed PTX, in every statement of every form.\n" +
	"Rules about PTX do not apply to an intrinsic whose PTX is unknown.\n\n" +
	"`allow.RULE = \"reason\"` suppresses a rule for a family, or under `when` for some of its variants.\n" +
	"A `fault` records a known bug and suppresses nothing.\n\n" +
	"`nvvmgen lint --rules` prints this page.\n"

// FormatManual returns the rules as a Markdown page.
func FormatManual() string {
	var b strings.Builder
	b.WriteString(manualHeader)
	for _, r := range Rules {
		fmt.Fprintf(&b, "\n## %s\n\n- **Level:** %s\n- **When:** %s\n- **Why:** %s\n- **Fix:** %s\n", r.ID, r.Severity, r.Condition, r.Reason, r.Fix)
	}
	return b.String()
}
