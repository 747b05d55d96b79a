package plan

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/neap-stream/neap/internal/jobspec"
)

// maxAlternatives bounds the patterns that a glob's braces stand for, each of which may have to be tried.
const maxAlternatives = 1024

// outputNames holds, by format, a name like those of a file sink's committed files.
var outputNames = map[jobspec.Format]string{
	jobspec.CSV:  "part-0-vertex-0-0-0.csv",
	jobspec.JSON: "part-0-vertex-0-0-0.jsonl",
}

// checkPaths refuses a job that would read its own output. It goes by the names alone.
func (b *builder) checkPaths(nodes []*node) {
	var sources []*node
	for _, n := range nodes {
		switch {
		case n.Source == nil || n.Source.File == nil:
		case alternatives(n.Source.File.Path) > maxAlternatives:
			b.report(n.field("source.file.path"), "its braces stand for more than %d patterns; use * in place of some", maxAlternatives)
		default:
			sources = append(sources, n)
		}
	}
	for _, sink := range nodes {
		if sink.Sink == nil || sink.Sink.File == nil {
			continue
		}
		if i := slices.IndexFunc(sources, func(source *node) bool { return reads(source.Source.File.Path, sink.Sink.File) }); i >= 0 {
			b.report(sink.field("sink.file.path"), "source %q reads %.200q, so the job would read its own output; write to a folder outside it",
				sources[i].ID, sources[i].Source.File.Path)
		}
	}
}

// reads reports whether a source's path, as a name or as a glob, takes in a sink's files or a folder above them.
func reads(source string, sink *jobspec.File) bool {
	if relative, err := filepath.Rel(source, sink.Path); err == nil && filepath.IsLocal(relative) {
		return true
	}
	if filepath.IsAbs(source) != filepath.IsAbs(sink.Path) {
		return false
	}
	glob, folder := segments(source), segments(sink.Path)
	// A source takes a folder that exists as written, such as "files [2]", for no glob.
	shared := 0
	for shared < min(len(glob), len(folder)) && glob[shared] == folder[shared] {
		shared++
	}
	return globTakesIn(glob, folder, sink.Format) || globTakesIn(glob[shared:], folder[shared:], sink.Format)
}

func segments(name string) []string {
	return strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
}

func globTakesIn(globSegments, folderSegments []string, format jobspec.Format) bool {
	pattern, folder := strings.Join(globSegments, "/"), path.Clean(strings.Join(folderSegments, "/"))
	matches := func(pattern, name string) bool {
		matched, err := doublestar.Match(pattern, name)
		// A wildcard never leads up out of its folder.
		return matched && err == nil && strings.Count(name+"/", "../") <= strings.Count(pattern+"/", "../")
	}
	// The rest of a part's name is not known yet, so a pattern that spells some of it out is taken to match.
	if strings.HasPrefix(path.Base(pattern), "part-") && strings.ContainsAny(path.Base(pattern), "*?[{") && matches(path.Dir(pattern), folder) {
		return true
	}
	for name := path.Join(folder, outputNames[format]); name != path.Dir(name); name = path.Dir(name) {
		if matches(pattern, name) {
			return true
		}
	}
	return false
}

// alternatives counts the patterns that a glob's braces stand for, up to just over maxAlternatives.
func alternatives(glob string) int {
	// A group has the alternatives before its last comma, and those of the text since.
	type group struct{ closed, open int }
	groups := []group{{open: 1}}
	for i := 0; i < len(glob); i++ {
		switch last := len(groups) - 1; {
		case glob[i] == '\\':
			i++
		case glob[i] == '{':
			groups = append(groups, group{open: 1})
		case glob[i] == ',' && last > 0:
			groups[last] = group{closed: min(groups[last].closed+groups[last].open, maxAlternatives+1), open: 1}
		case glob[i] == '}' && last > 0:
			groups[last-1].open = min(groups[last-1].open*(groups[last].closed+groups[last].open), maxAlternatives+1)
			groups = groups[:last]
		}
	}
	return groups[0].open
}
