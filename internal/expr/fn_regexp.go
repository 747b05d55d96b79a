package expr

import (
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
)

func init() {
	defineRegexp("REGEXP", booleanType, 2, func(r *row, re *regex) error {
		return r.putBool(len(r.text(1)) > 0 && re.Match(r.text(0))) // In Flink an empty pattern matches nothing here.
	})
	defineRegexp("REGEXP_EXTRACT", stringType, 2, regexpExtract, batch.BigInt)
	defineRegexp("REGEXP_SUBSTR", stringType, 2, regexpExtract)
	defineRegexp("REGEXP_REPLACE", stringType, 3, regexpReplace, batch.String)
	defineRegexp("REGEXP_COUNT", bigIntType, 2, func(r *row, re *regex) error {
		var count int64
		for range re.matches(r.frame, r.text(0)) {
			count++
		}
		return r.putInt(count)
	})
	defineRegexp("REGEXP_INSTR", bigIntType, 2, func(r *row, re *regex) error {
		if match := re.FindIndex(r.text(0)); match != nil {
			return r.putInt(1 + countCharacters(r.text(0)[:match[0]]))
		}
		return r.putInt(0)
	})
}

// defineRegexp adds a function of a text, a pattern and perhaps more.
func defineRegexp(name string, result batch.Type, required int, compute func(*row, *regex) error, more ...batch.Kind) {
	define(name, func(c *call) *Expr {
		c.takes(required, append([]batch.Kind{batch.String, batch.String}, more...)...)
		e := c.build(result, prepare(c, 1, checkRegex, checkedRegex{}).kernel(func(r *row, checked checkedRegex) error {
			re, err := checked.compiled()
			if err != nil {
				return err
			}
			return compute(r, re)
		}))
		if result == bigIntType {
			return e.flavoured(intFlavour)
		}
		return e
	})
}

const (
	maxPatternBytes = 32 << 10
	// maxPatternSteps bounds a compiled pattern, in which x{1000} takes 1000 steps.
	maxPatternSteps = 50_000
	// bytesPerStep is about what a step takes in memory, and rangesPerStep how many ranges of a class take as much.
	bytesPerStep, rangesPerStep = 80, 8
	// A match that has been found takes bytesPerMatch, and bytesPerGroup for each group of the pattern.
	bytesPerMatch, bytesPerGroup = 40, 16
)

type regex struct {
	*regexp.Regexp
	tree *syntax.Regexp
}

// checkedRegex is compiled when it is first used, so a service that only checks a job keeps no more than the pattern.
type checkedRegex struct {
	steps    int
	compiled func() (*regex, error)
}

func (c checkedRegex) size() int { return c.steps * bytesPerStep }

func checkRegex(pattern string) (checkedRegex, error) {
	if len(pattern) > maxPatternBytes {
		return checkedRegex{}, fmt.Errorf("the pattern is longer than the limit of %d KiB; split it, or look the words up in a table", maxPatternBytes>>10)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return checkedRegex{}, fmt.Errorf("%s; the syntax is RE2's, without lookaround, backreferences or possessive repeats", brief(err.Error()))
	}
	steps := countSteps(tree)
	if steps > maxPatternSteps {
		return checkedRegex{}, fmt.Errorf("with its repeats written out, the pattern has more than the limit of %d steps; use + or * in place of large counts",
			maxPatternSteps)
	}
	return checkedRegex{steps, sync.OnceValues(func() (*regex, error) { return compileRegex(pattern) })}, nil
}

func countSteps(re *syntax.Regexp) (steps int) {
	for _, part := range re.Sub {
		steps += countSteps(part)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpCharClass:
		return 1 + len(re.Rune)/2/rangesPerStep
	case syntax.OpRepeat:
		if class := re.Sub[0]; class.Op == syntax.OpCharClass { // Its copies share their ranges.
			return steps - 1 + max(1, re.Min, re.Max)
		}
		return steps * max(1, re.Min, re.Max)
	case syntax.OpConcat:
		return steps
	}
	return steps + 1
}

func compileRegex(pattern string) (*regex, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(pattern)
	return &regex{compiled, tree}, err
}

// matches yields the start and the end of each match. Unlike Go, Java also finds an empty one right after another.
// Go finds them all at once, and keeps the places of each one's groups, so they take room.
func (re *regex) matches(f *frame, text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		each := bytesPerMatch + bytesPerGroup*re.NumSubexp()
		all := re.FindAllIndex(text, f.room/each+1)
		f.require(each * len(all))
		for i, match := range all {
			start, end := match[0], match[1]
			if !yield(start, end) {
				return
			}
			followed := i+1 < len(all) && all[i+1][0] == end
			if start < end && !followed && matchesNothing(re.tree, contextAt(text, end)) && !yield(end, end) {
				return
			}
		}
	}
}

// contextAt takes a place after the first character.
func contextAt(text []byte, at int) syntax.EmptyOp {
	before, _ := utf8.DecodeLastRune(text[:at])
	if at == len(text) {
		return syntax.EmptyOpContext(before, -1)
	}
	after, _ := utf8.DecodeRune(text[at:])
	return syntax.EmptyOpContext(before, after)
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// matchesNothing reports whether a pattern can match without taking a character.
func matchesNothing(re *syntax.Regexp, context syntax.EmptyOp) bool {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || matchesNothing(re.Sub[0], context)
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !matchesNothing(part, context) })
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return matchesNothing(part, context) })
	}
	return assertions[re.Op]&context != 0
}

func regexpExtract(r *row, re *regex) error {
	var group int64
	if len(r.args) == 3 {
		group = r.int(2)
	}
	match := re.FindSubmatchIndex(r.text(0))
	if group < 0 || group >= int64(len(match)/2) || match[2*group] < 0 {
		return r.putNull()
	}
	return r.putText(r.text(0)[match[2*group]:match[2*group+1]])
}

func regexpReplace(r *row, re *regex) error {
	text, result, copied := r.text(0), r.scratch, 0
	for start, end := range re.matches(r.frame, text) {
		result, copied = append(append(result, text[copied:start]...), r.text(2)...), end
		if len(result) > len(text)+maxGrowth {
			return errTooLong
		}
		r.frame.require(len(result))
	}
	return r.putBuilt(append(result, text[copied:]...))
}
