// Package expr parses and type-checks the SQL clauses of a job, and compiles them to loops over columns.
// Syntax, types and NULL rules are Flink SQL's.
//
// No word is reserved: the lexer only knows words, and each parser recognizes
// a keyword where its grammar expects one. So date, time and count are names.
// Every error is an [*Error] that holds an offset into the clause.
//
// A clause is parsed, checked and folded in one pass, into an [Expr]. [Compile] turns those into a
// [Program], whose nodes keep four rules:
//
//  1. A node gives a column as long as the batch, in which a NULL row holds the zero value.
//  2. A node is told which rows are live. It fails in no other row, and leaves some value of its type
//     there. That is what makes CASE, COALESCE, AND and OR lazy.
//  3. A row in which a node fails is NULL there, and only a row's first failure is reported.
//  4. A function of one row defines each operation. A loop over whole columns is a shortcut that gives
//     up when it meets trouble, so a row's result never depends on its batch.
//
// To add a function, see [define].
package expr
