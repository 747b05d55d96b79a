// Package jobspec reads a JobGraph document, in YAML or JSON, and defines its stored form.
//
// [Parse] works in three passes: it turns the text into a tree that has no
// aliases left, fills in the parameters, and decodes the tree into a [Job].
// What relates vertices and columns to each other is left to package plan.
//
//  1. A scalar is its source text. Only the field that holds it gives it a type.
//  2. One mistake is one [Problem]: a value that failed a pass is silent in the later ones.
//  3. Every pass is bounded in time and memory, whatever the input.
package jobspec
