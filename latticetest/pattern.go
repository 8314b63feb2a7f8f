package latticetest

import (
	"regexp/syntax"
	"strings"
)

// spelledOut returns the names that a valid pattern gives letter for letter: "ref" and "cuda" for
// "ref|cpu.*|cuda". An alternative with a wildcard, a class or a repeat gives none.
func spelledOut(pattern string) []string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	// The parser turns "sm75|sm76" into "sm7[56]", so a class that nobody wrote is a list of names.
	return spellings(parsed, !strings.ContainsAny(pattern, `[\`))
}

func spellings(re *syntax.Regexp, classes bool) (names []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []string{string(re.Rune)}
		}
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText:
		return []string{""}
	case syntax.OpCharClass:
		for i := 0; classes && i < len(re.Rune); i += 2 {
			for letter := re.Rune[i]; letter <= re.Rune[i+1]; letter++ {
				names = append(names, string(letter))
			}
		}
	case syntax.OpAlternate, syntax.OpCapture:
		for _, sub := range re.Sub {
			names = append(names, spellings(sub, classes)...)
		}
	case syntax.OpConcat:
		names = []string{""}
		for _, sub := range re.Sub {
			names = joinEach(names, spellings(sub, classes))
		}
	}
	return names
}

func joinEach(starts, ends []string) (joined []string) {
	for _, start := range starts {
		for _, end := range ends {
			joined = append(joined, start+end)
		}
	}
	return joined
}
