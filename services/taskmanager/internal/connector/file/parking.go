package file

import (
	"os"
	"sync"

	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// maxParked bounds the memory of a source's closed readers, each of which holds 40 to 150 KiB.
const maxParked = 512

// parking keeps the progress of readers that were closed part-way. A task that takes turns among more files than it
// keeps open reopens them for every batch, and without this each turn would decompress all that came before it.
type parking struct {
	mu     sync.Mutex
	byName map[string]*progress
}

func (p *parking) put(closed *progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName == nil {
		p.byName = map[string]*progress{}
	}
	if len(p.byName) < maxParked {
		p.byName[closed.content.file.Name()] = closed
	}
}

// take returns nil unless a reader stopped at that position in the same, unchanged file.
func (p *parking) take(opened content, at format.Position) *progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	closed := p.byName[opened.file.Name()]
	delete(p.byName, opened.file.Name())
	if closed == nil || closed.records.Position() != at {
		return nil
	}
	if was, is := closed.content.info, opened.info; !os.SameFile(was, is) || was.Size() != is.Size() || !was.ModTime().Equal(is.ModTime()) {
		return nil
	}
	return closed
}
