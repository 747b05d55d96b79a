package sim

import "github.com/neap-stream/neap/internal/snapshot"

// open returns the checkpoint to start from. The writer builds on it only if it is in the run's own folder.
func (e *execution) open() (*snapshot.Checkpoint, *snapshot.Writer, error) {
	own := e.openFolder(e.deployment.CheckpointDir)
	if err := own.Prepare(); err != nil {
		return nil, nil, err
	}
	if inherited := e.deployment.Inherited; inherited != nil && inherited.Dir != "" {
		restored, err := snapshot.OpenForeign(e.openFolder(inherited.Dir), e.deployment.Restore)
		if err != nil {
			return nil, nil, err
		}
		e.dropState(restored)
		return restored, snapshot.NewFullWriter(own, e.id), nil
	}
	restored, err := snapshot.Open(own, e.deployment.Restore)
	if err != nil {
		return nil, nil, err
	}
	e.dropState(restored)
	return restored, snapshot.NewWriter(restored, e.id), nil
}

// restore leaves a standby as it is, since that has its state from the move.
func (e *execution) restore() error {
	if e.deployment.Previous != nil {
		return nil
	}
	restored, writer, err := e.open()
	if err != nil {
		return err
	}
	if err := e.recoverOutput(restored); err != nil {
		return err
	}
	e.writer = writer
	return e.takeState(restored)
}

func (e *execution) takeState(restored *snapshot.Checkpoint) error {
	for subtask, set := range e.deployment.Layout.Chains[countChain].KeyGroups {
		if !e.hosts(countChain, subtask) {
			continue
		}
		for _, group := range set.Groups() {
			log, err := restored.KeyGroup(countVertex, group)
			if err != nil {
				return err
			}
			if e.dropped {
				log = recount(group, positionsIn(restored))
			}
			e.logs = append(e.logs, log)
		}
	}
	e.read = positionsIn(restored)
	e.counted = e.read
	e.trace("restores deployment %d of job %s at %v", e.deployment.Layout.Number, e.job.id, e.read)
	return nil
}

func (e *execution) discover() {
	if e.hosts(sourceChain, 0) {
		e.status.Discovered = map[string][]string{}
		for split := range splitCount {
			e.status.Discovered[sourceVertex] = append(e.status.Discovered[sourceVertex], splitID(split))
		}
	}
}

func (e *execution) recoverOutput(restored *snapshot.Checkpoint) error {
	if !e.hosts(countChain, 0) {
		return nil
	}
	commits, err := restored.Commits(sinkVertex)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		file, err := decodeOutputFile(commit)
		if err != nil {
			return err
		}
		if _, pending := e.job.output.pending[file]; pending {
			e.w.reach("commit recovered")
		}
		if err := e.job.output.commit(file); err != nil {
			return err
		}
	}
	e.job.output.abandon(e.status.Run.Token, e.deployment.Layout.Number)
	return nil
}
