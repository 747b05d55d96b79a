package artifact

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// noteKind says why a file lies beside an artifact.
type noteKind string

const (
	claimNote   noteKind = "claim"
	removalNote noteKind = "removal"
	// draftNote alone has contents: those of an upload so far.
	draftNote noteKind = "draft"
)

// removalTimeout is when a removal counts as that of a process that has died. A live one gives up at half of it.
const removalTimeout = 30 * time.Second

// note is a file whose name says everything, so that one listing shows the whole folder's state.
type note struct {
	digest string
	kind   noteKind
	at     time.Time
	// author is the cluster of a claim, and random in the other kinds.
	author string
}

var notePattern = regexp.MustCompile(`^([0-9a-f]{64})\.(claim|removal|draft)\.(\d{1,18})\.(\w+)$`)

func (n note) name() string {
	return fmt.Sprintf("%s.%s.%d.%s", n.digest, n.kind, n.at.UnixMilli(), n.author)
}

// stale reports whether a note was left by a process that did not finish its work.
func (n note) stale(now time.Time) bool {
	age := now.Sub(n.at)
	return (n.kind == removalNote && age > removalTimeout) || (n.kind == draftNote && age > UploadTimeout+time.Minute)
}

// listing has an entry for each digest that has contents or notes. Other files are left alone.
type listing map[string][]note

func parseListing(names []string) listing {
	found := listing{}
	for _, name := range names {
		if parts := notePattern.FindStringSubmatch(name); parts != nil {
			millis, _ := strconv.ParseInt(parts[3], 10, 64) // The pattern admits only what fits.
			found[parts[1]] = append(found[parts[1]], note{digest: parts[1], kind: noteKind(parts[2]), at: time.UnixMilli(millis), author: parts[4]})
		} else if _, seen := found[name]; !seen && digestPattern.MatchString(name) {
			found[name] = nil
		}
	}
	return found
}

// claims returns one cluster's claims on an artifact, and counts those of the others.
func (l listing) claims(digest, cluster string) (own []note, foreign int) {
	for _, n := range l[digest] {
		switch {
		case n.kind != claimNote:
		case n.author == cluster:
			own = append(own, n)
		default:
			foreign++
		}
	}
	return own, foreign
}

// newest returns the zero time if no note was written by the given time.
func newest(notes []note, by time.Time) (at time.Time) {
	for _, n := range notes {
		if n.at.After(at) && !n.at.After(by) {
			at = n.at
		}
	}
	return at
}
