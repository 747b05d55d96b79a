package jobs

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/blobpath"
)

// maxAlternatives bounds the work of checking one pattern.
const maxAlternatives = 4096

var (
	escaped = regexp.MustCompile(`(?s)\\(.)`)
	// fixedStart matches the names before the first that has a wildcard.
	fixedStart = regexp.MustCompile(`(?s)^(?:(?:\\.|[^*?\[\\/])*(?:/|$))*`)
)

// pattern resolves the path of a file source. A taskmanager takes it for a glob from the first name that
// has one of * ? [ { and does not exist as written. What exists may change, so each reading must be allowed.
func (r *resolver) pattern(place, path string) string {
	before := len(r.problems)
	resolved := r.path(place, path)
	if r.AllowedPaths == nil || len(r.problems) > before {
		return resolved
	}
	folder := r.rootOf(resolved)
	rest := strings.TrimLeft(filepath.ToSlash(resolved[len(folder):]), "/")
	for budget := maxAlternatives; rest != "" && len(r.problems) == before; {
		name, after, _ := strings.Cut(rest, "/")
		if strings.ContainsAny(name, "*?[{") {
			alternatives := expandBraces(rest)
			if budget -= len(alternatives); budget < 0 {
				r.problems = append(r.problems, fmt.Errorf("%s: the braces of %.200s stand for too many paths; use * in place of some", place, path))
				break
			}
			r.checkAlternatives(place, folder, alternatives)
		}
		folder, rest = filepath.Join(folder, name), after
	}
	return resolved
}

// rootOf returns the longest allowed path that a path starts with. The job did not choose that part, so it is no pattern.
func (r *resolver) rootOf(path string) string {
	longest := filepath.VolumeName(path) + string(filepath.Separator)
	for _, root := range r.AllowedPaths {
		if root = blobpath.Clean(root); len(root) > len(longest) && blobpath.Within(root, path) {
			longest = root
		}
	}
	return longest
}

// checkAlternatives checks what each names before its first wildcard, which may be a link. It stops at the first problem.
func (r *resolver) checkAlternatives(place, folder string, alternatives []string) {
	before := len(r.problems)
	for _, alternative := range alternatives {
		if slices.Contains(strings.Split(unescape(alternative), "/"), "..") {
			r.problems = append(r.problems, fmt.Errorf("%s: the pattern stands for %s in %s, and may not go up with ..; "+
				"put that before the first of * ? [ {, or use a source for each folder", place, alternative, folder))
			return
		}
		if r.path(place, filepath.Join(folder, unescape(fixedStart.FindString(alternative)))); len(r.problems) > before {
			return
		}
	}
}

func unescape(pattern string) string { return escaped.ReplaceAllString(pattern, "$1") }

// expandBraces stops soon after maxAlternatives.
func expandBraces(pattern string) (expanded []string) {
	for pending := []string{pattern}; len(pending) > 0; {
		if len(expanded)+len(pending) > maxAlternatives {
			return append(expanded, pending...)
		}
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		marks := innermostBraces(next)
		if marks == nil {
			expanded = append(expanded, next)
		}
		for i := 1; i < len(marks); i++ {
			pending = append(pending, next[:marks[0]]+next[marks[i-1]+1:marks[i]]+next[marks[len(marks)-1]+1:])
		}
	}
	return expanded
}

// innermostBraces returns where the first pair to close opens, has its commas, and closes; or nil.
func innermostBraces(pattern string) (marks []int) {
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			marks = []int{i}
		case c == ',' && marks != nil:
			marks = append(marks, i)
		case c == '}' && marks != nil:
			return append(marks, i)
		}
	}
	return nil
}
