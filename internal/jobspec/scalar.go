package jobspec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/suggest"
)

var (
	idPattern    = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	jobIDPattern = regexp.MustCompile(`^[0-9A-Fa-f]{32}$`)

	parseParallelism = integer(1, keygroup.Limit)
	parseOnError     = keywordOr("fail", SkipOnError, RouteOnError)
	parseOnMissing   = keywordOr("keep", DropMissing, RejectMissing)
)

func parseText(text string) (string, error) {
	if text == "" {
		return "", errors.New("must not be empty")
	}
	return text, nil
}

// parsePath refuses a URL, which would otherwise name a local folder such as "s3:".
func parsePath(text string) (string, error) {
	if blobpath.IsURL(text) || strings.HasPrefix(text, "file:/") {
		return "", errors.New("this is a URL; write a path of a local or mounted file system, since only checkpoints and savepoints can be on s3://")
	}
	return parseText(text)
}

// parseName reads a name that is shown to people.
func parseName(text string) (string, error) {
	switch {
	case utf8.RuneCountInString(text) > maxNameLength:
		return "", fmt.Errorf("is longer than %d characters", maxNameLength)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("must be one line, without control characters")
	}
	return parseText(text)
}

// checkID checks a vertex's id, which ends up in file names.
func checkID(id string) error {
	if len(id) > maxIDLength || !idPattern.MatchString(id) {
		return fmt.Errorf(`%.80q is not an id; use 1 to %d letters, digits, "-" and "_"`, id, maxIDLength)
	}
	return nil
}

func parseID(text string) (string, error) { return text, checkID(text) }

func parseJobID(text string) (string, error) {
	if !jobIDPattern.MatchString(text) {
		return "", fmt.Errorf("%.40q is not 32 hex digits; leave the id out to have one made", text)
	}
	return strings.ToLower(text), nil
}

func parseFormat(text string) (Format, error) {
	if format := Format(text); format.intact() {
		return format, nil
	}
	return "", fmt.Errorf("unknown format %.40q; %s", text, suggest.Hint(text, []string{string(CSV), string(JSON)}))
}

// integer returns a parser of the whole numbers from least to most.
func integer[T int | int64](least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		switch {
		case err != nil && !errors.Is(err, strconv.ErrRange):
			return 0, fmt.Errorf("%.40q is not a whole number", text)
		case err != nil || n < int64(least) || n > int64(most):
			return 0, fmt.Errorf("must be from %d to %d, not %.40s", least, most, text)
		}
		return T(n), nil
	}
}

// number returns a parser of the finite numbers from least to most, which may be infinite.
func number(least, most float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		n, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
			return 0, fmt.Errorf("%.40q is not a number", text)
		case n < least:
			return 0, fmt.Errorf("must be at least %g, not %.40s", least, text)
		case n > most:
			return 0, fmt.Errorf("must be at most %g, not %.40s", most, text)
		}
		return n, nil
	}
}

// choice returns a parser that takes any of the names, in any letter case, and returns it as listed.
func choice(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		for _, name := range names {
			if strings.EqualFold(text, name) {
				return name, nil
			}
		}
		return "", fmt.Errorf("%.40q is not supported; %s", text, suggest.Hint(text, names))
	}
}

// keyword returns a parser that takes any of the words, exactly as listed.
func keyword(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("%.40q is not supported; %s", text, suggest.Hint(text, words))
		}
		return text, nil
	}
}

// keywordOr returns a parser of some values, and of the word that stands for the empty one.
func keywordOr[T ~string](empty string, values ...T) func(string) (T, error) {
	words := []string{empty}
	for _, value := range values {
		words = append(words, string(value))
	}
	return func(text string) (T, error) {
		if text == empty {
			return "", nil
		}
		word, err := keyword(words...)(text)
		return T(word), err
	}
}

func parseBoolean(text string) (bool, error) {
	word, err := choice("true", "false")(text)
	return word == "true", err
}
