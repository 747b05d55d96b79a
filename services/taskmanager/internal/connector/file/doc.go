// Package file reads files replayably and writes them exactly once.
//
// The source has one split per file. A position carries checksums of the file,
// so that reading never resumes in the middle of different data. A source that
// watches lists a file once it has stopped changing, and from then on for as long as it exists.
//
// Both reach the file system only through the job's [confine.Folders], since a link may appear at any time, and a
// split or a commit may come from a savepoint that anyone wrote.
//
// The sink writes under names that start with a dot, and commits by renaming:
//
//  1. A name holds its attempt, subtask and sequence number, so none is used twice.
//  2. A file is synced before a checkpoint lists it, and renamed only after that is stored.
//  3. Recovery first renames what the checkpoint lists. Whatever else older
//     deployments of the vertex left can never be committed, and is deleted.
package file
