// Package jetstream reads and writes NATS JetStream streams.
//
// The source keeps its positions in checkpoints, and reads each split through a consumer that it
// may throw away at any time. The server passes over removed messages in silence, so no message is
// handed on until the gap before it is known to have held nothing of the split's.
//
// The sink adds nothing to a stream but its rows, needs no setting on it, and does not rely on its
// de-duplication window. It publishes chains, which the server itself keeps whole:
//
//  1. A chain's first message expects the stream, or its own subject, to be as the writer last saw it.
//     Every other expects the one before it to be the stream's last, or is in one atomic batch with it.
//  2. So what arrives of a chain is a prefix, in consecutive sequence numbers, and once
//     anything else has been stored behind it, no more of it ever arrives.
//  3. Before a chain is sent, the lane's entry in a key-value bucket says where it would lie.
//     That write is conditional on the entry's revision.
//  4. Whoever finds such an entry reads from the stream how long the chain has become, and goes on from there.
package jetstream
