package crs

import (
	"regexp"
	"slices"
	"strings"
)

// node is KEYWORD[...] in well-known text.
type node struct {
	keyword  string   // in upper case
	values   []string // quoted texts, numbers and bare words
	children []*node
}

// value returns "" if there is none.
func (n *node) value(i int) string {
	if n == nil || i >= len(n.values) {
		return ""
	}
	return n.values[i]
}

// child returns the first with one of the keywords, or nil.
func (n *node) child(keywords ...string) *node {
	for _, c := range n.children {
		if slices.Contains(keywords, c.keyword) {
			return c
		}
	}
	return nil
}

// wktToken matches a quoted text, a word with the bracket that it may open, or a closing bracket.
var wktToken = regexp.MustCompile(`"((?:[^"]|"")*)"|([\w.+-]+)\s*([\[(])?|[\])]`)

// parseWKT returns a node with no keyword whose children are those of the text, for ESRI writes
// a horizontal and a vertical system side by side. It returns nil if a bracket is left open.
func parseWKT(text string) *node {
	const deepest, mostTokens = 32, 1 << 16
	open := []*node{{}}
	for _, token := range wktToken.FindAllStringSubmatch(text, mostTokens) {
		quoted, word, opens := token[1], token[2], token[3] != ""
		current := open[len(open)-1]
		switch {
		case opens && len(open) > deepest:
			return nil
		case opens:
			child := &node{keyword: strings.ToUpper(word)}
			current.children = append(current.children, child)
			open = append(open, child)
		case token[0] == "]" || token[0] == ")":
			open = open[:max(len(open)-1, 1)]
		default:
			current.values = append(current.values, quoted+word)
		}
	}
	if len(open) > 1 {
		return nil
	}
	return open[0]
}
