package confine

import (
	"os"
	"path/filepath"
)

// maxLinks ends a cycle of symbolic links.
const maxLinks = 40

// ResolveLinks follows the symbolic links in as much of an absolute path as exists.
// That includes a link to nothing, whose target may exist later or on a taskmanager.
func ResolveLinks(path string) string {
	links := maxLinks
	return follow(path, &links)
}

func follow(path string, linksLeft *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	parent := follow(filepath.Dir(path), linksLeft)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *linksLeft == 0 {
		return path
	}
	*linksLeft--
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return follow(filepath.Clean(target), linksLeft)
}
