// Package kafka reads from and writes to Apache Kafka.
//
// A [Source] makes a split of each partition. It sends its own fetch requests, one at a time to
// each leader, because a reader must know how far its partition goes and why nothing comes.
// Each open partition has a bounded queue, and is left out of the requests while that is full.
//
// The sink is an outbox. Each lane has a transactional id and a consumer group of one name, and
// the group's one offset carries the lane's mark. Three rules make delivery exact:
//
//  1. Records and the mark that covers them are committed in one transaction.
//  2. A transaction starts from a mark that was read or written under its own producer epoch.
//     Whoever else delivers takes a higher epoch first, so the mark is current or the commit fails.
//  3. After any error the epoch is given up, and the next one reads the mark again.
package kafka
