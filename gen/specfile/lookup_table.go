package specfile

import (
	"strings"

	"nvvmgen/gen/diag"
)

// lookupTable is a tree of keys with strings at its leaves. The key "a|b" defines two entries, and "*" matches
// any other key.
type lookupTable struct {
	children map[string]*lookupTable
	value    *string
}

// addPaths returns the nodes that key names, and creates those that are missing. It adds them to entryCount, and
// returns nil once that exceeds maxTableEntries.
func (t *lookupTable) addPaths(key string, entryCount *int) []*lookupTable {
	nodes := []*lookupTable{t}
	for segment := range strings.SplitSeq(key, ".") {
		var next []*lookupTable
		for _, node := range nodes {
			for name := range strings.SplitSeq(segment, "|") {
				if *entryCount++; *entryCount > maxTableEntries {
					return nil
				}
				next = append(next, node.getOrAddChild(strings.TrimSpace(name)))
			}
		}
		nodes = next
	}
	return nodes
}

func (t *lookupTable) getOrAddChild(name string) *lookupTable {
	if t.children == nil {
		t.children = map[string]*lookupTable{}
	}
	if t.children[name] == nil {
		t.children[name] = new(lookupTable)
	}
	return t.children[name]
}

// findValue prefers an exact match to "*". An empty key that matches neither is skipped.
func (t *lookupTable) findValue(keys []string) *string {
	if t == nil {
		return nil
	}
	if len(keys) == 0 {
		return t.value
	}
	for _, name := range [...]string{keys[0], "*"} {
		if found := t.children[name].findValue(keys[1:]); found != nil {
			return found
		}
	}
	if keys[0] == "" {
		return t.findValue(keys[1:])
	}
	return nil
}

// lookUpValue returns the value at keys, of which the first is the table name.
func (t *lookupTable) lookUpValue(keys []string) (string, error) {
	if len(keys) > maxNesting {
		return "", diag.NewSpecError("", "a lookup has more than the limit of %d keys", maxNesting).WithRule(ruleLimit)
	}
	if found := t.findValue(keys); found != nil {
		return *found, nil
	}
	node, depth := t, 0
	for ; depth < len(keys) && node.children[keys[depth]] != nil; depth++ {
		node = node.children[keys[depth]]
	}
	switch depth {
	case 0:
		return "", diag.NewSpecError(keys[0], "unknown table %q%s", keys[0], diag.SuggestKey(keys[0], node.children))
	case len(keys):
		return "", diag.NewSpecError(keys[0], "@%s is a table, so it needs another key%s", strings.Join(keys, "."), diag.SuggestKey("", node.children))
	}
	return "", diag.NewSpecError(keys[0], "table %s has no entry %s%s", keys[0], strings.Join(keys[1:], "."), diag.SuggestKey(keys[depth], node.children))
}
