package encoder

import (
	"slices"
	"strconv"
	"strings"

	"nvvmgen/gen/collections"
	"nvvmgen/gen/factor"
	"nvvmgen/gen/nvvm"
)

// formSelector is one input that selects among an intrinsic's forms. Column has its value for each form.
type formSelector struct {
	factor.Axis
	// domain is every value that it can have.
	domain []string
}

func listFormSelectors(in *nvvm.Intrinsic, forms []nvvm.Form, sig *signature) (selectors []formSelector) {
	// An empty domain defaults to the values that the forms have.
	addSelector := func(name string, domain []string, getValue func(nvvm.Form) string) {
		axis := factor.Axis{Name: name, Column: collections.MapSlice(forms, getValue)}
		if len(domain) == 0 {
			domain = axis.ListDistinctValues()
		}
		selectors = append(selectors, formSelector{axis, domain})
	}
	for i := range forms[0].Types {
		if len(listInstances(in, i)) > 1 {
			addSelector(sig.getOverloadName(i), nil, func(f nvvm.Form) string { return f.Types[i].String() })
		}
	}
	const maxDomainSize = 256
	formatInteger := func(value int64) string { return strconv.FormatInt(value, 10) }
	for _, binding := range forms[0].Bindings {
		domain := collections.MapSlice(in.GetOperand(binding.Operand).ListSelectorValues(maxDomainSize), formatInteger)
		addSelector(sig.findGroup(binding.Operand).name, domain, func(f nvvm.Form) string {
			value, _ := f.GetBoundValue(binding.Operand)
			return formatInteger(value)
		})
	}
	if forms[0].PointerBits != 0 {
		addSelector("ptrbits", []string{"64", "32"}, func(f nvvm.Form) string { return strconv.Itoa(f.PointerBits) })
	}
	return selectors
}

// formatConditions returns, for each form, the condition that gives every selector its value.
func formatConditions(selectors []formSelector, formCount int) factor.Column {
	conditions := make(factor.Column, formCount)
	for i := range conditions {
		terms := collections.MapSlice(selectors, func(s formSelector) string { return s.Name + "=" + s.Column[i] })
		conditions[i] = strings.Join(terms, " ")
	}
	return conditions
}

func (r *row) encodeForms(in *nvvm.Intrinsic, sig *signature) {
	if len(in.Forms) == 0 {
		return
	}
	forms := slices.SortedFunc(slices.Values(in.Forms), compareForms)
	selectors := listFormSelectors(in, forms, sig)
	conditions := formatConditions(selectors, len(forms))
	if !r.addAssemblyTemplate(forms, selectors, sig) {
		for i, f := range forms {
			r.addAssembly(formatFormKey(conditions[i], "asm"), sig.formatAssembly(f.Asm))
		}
	}
	// A combination needs its own requires if it has no form, or a stricter gate than the intrinsic.
	getRequires := func(combination factor.Product) string {
		i := slices.Index(conditions, formatProductCondition(combination, selectors))
		if i < 0 {
			return "never"
		} else if forms[i].Gate == in.Gate {
			return ""
		}
		return strings.Join(forms[i].Gate.FormatAlternatives(), " or ")
	}
	domains := collections.MapSlice(selectors, func(s formSelector) []string { return s.domain })
	combinations := collections.MapSlice(factor.ExpandProduct(domains), func(values []string) factor.Product { return slices.Collect(slices.Chunk(values, 1)) })
	for _, group := range collections.GroupByKey(combinations, getRequires) {
		if requires := getRequires(group[0]); requires != "" {
			for _, product := range factor.MergeProducts(group) {
				r.addLiterals(formatFormKey(formatProductCondition(product, selectors), "requires"), stringStyle, requires)
			}
		}
	}
}

// formatProductCondition returns the condition that matches exactly the combinations of product.
func formatProductCondition(product factor.Product, selectors []formSelector) string {
	var terms []string
	for i, values := range product {
		if len(values) == 1 || len(values) < len(selectors[i].domain) {
			terms = append(terms, selectors[i].Name+"="+strings.Join(values, "|"))
		}
	}
	return strings.Join(terms, " ")
}

func formatFormKey(condition, word string) string {
	return "forms." + strconv.Quote(condition) + "." + word
}

func (r *row) addAssembly(key, asm string) {
	r.addSetting(key, stringStyle, collections.MapSlice(strings.Split(asm, "\n"), splitAssembly)...)
}

// addAssemblyTemplate encodes forms as one assembly string with placeholders that the selectors set. It reports
// false if the forms differ in more than tokens.
func (r *row) addAssemblyTemplate(forms []nvvm.Form, selectors []formSelector, sig *signature) bool {
	texts := make([]segmentedString, len(forms))
	for i, f := range forms {
		if texts[i] = splitAssembly(sig.formatAssembly(f.Asm)); texts[i].getStructureKey() != texts[0].getStructureKey() {
			return false
		}
	}
	placeholders := row{usedNames: slices.Clone(r.usedNames)}
	isReferenced := map[string]bool{}
	asm := buildTemplate(texts, func(c factor.Column, _ string) string {
		required := selectors
		for _, p := range selectors {
			others := collections.FilterSlice(required, func(other formSelector) bool { return other.Name != p.Name })
			if isDeterminedBy(c, formatConditions(others, len(c))) {
				required = others
			}
		}
		for _, p := range required {
			isReferenced[p.Name] = true
		}
		if p := required[0]; len(required) == 1 && slices.Equal(c, collections.MapSlice(p.Column, trimPointerPrefix)) && p.Name != "ptrbits" {
			return p.Name
		}
		name, conditions := placeholders.usedNames.allocateName(factor.SuggestAxisName(c, "")), formatConditions(required, len(c))
		for _, condition := range conditions.ListDistinctValues() {
			if word := c[slices.Index(conditions, condition)]; word != "" {
				placeholders.addLiterals(formatFormKey(condition, name), stringStyle, word)
			}
		}
		return name
	})
	// A spec expands to a form per value only for the constants that it references.
	if slices.ContainsFunc(forms[0].Bindings, func(b nvvm.ImmediateBinding) bool { return !isReferenced[sig.findGroup(b.Operand).name] }) {
		return false
	}
	r.addAssembly("asm", asm)
	r.settings, r.usedNames = append(r.settings, placeholders.settings...), placeholders.usedNames
	return true
}

// trimPointerPrefix returns what a selector's placeholder expands to: the state space of a pointer type.
func trimPointerPrefix(value string) string {
	return strings.TrimPrefix(strings.TrimPrefix(value, "ptr"), ".")
}

// isDeterminedBy reports whether c is a function of key.
func isDeterminedBy(c, key factor.Column) bool {
	for i := range c {
		if c[i] != c[slices.Index(key, key[i])] {
			return false
		}
	}
	return true
}
