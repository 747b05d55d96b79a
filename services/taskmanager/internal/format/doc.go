// Package format turns CSV and JSON into batches, and back.
//
// A [Reader] parses straight from its buffer into columns, and an [Encoder]
// appends to the caller's buffer, so neither allocates per record. Five rules hold:
//
//  1. Text that could mean two things is refused, never guessed.
//  2. What an Encoder writes, a Reader of the same columns reads back unchanged,
//     except a CSV row of nothing but NULLs, which is a blank row.
//  3. What is found out about a file is found at its start, wherever reading resumes.
//  4. A bad record is rejected alone: the records after it are read as if it were not there.
//  5. A fault of the whole file is a permanent error. A failure to read is an
//     ordinary one, which a restart may cure. Neither is ever a bad record.
//
// JSON lines and messages go first to a [jsonWalker], a shortcut that leaves whatever is unusual to the general decoder.
package format
