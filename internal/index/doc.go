// Package index keeps the histories of Pulumi stacks in a folder, one bbolt file per stack.
//
// A file holds facts and derived tables. Facts are lossless and ordered by the source's own keys:
// an [Entry] for each state, with its update record and its resources. Derived tables can be
// rebuilt from the facts at any time: a [Version] for each entry, an [Identity] for each resource,
// its timeline of [Event]s, the users of each provider, and the [Episode]s in which something was
// broken or unfinished. They count versions by ordinal, the position in that order from 0.
// Damage to a file gives a *DamageError; [Dir.Rebuild] saves what survives, and names the [Loss].
// Plaintext secrets are never stored. docs/index-format.md describes every bucket.
//
// # For callers
//
// Programs need only [Dir] and [Stack], to hand to the ingest and query packages, and [Dir.Check],
// [Dir.Rebuild] and [Dir.Forget] to look after an index. [Writer] is what ingest stores through, and
// [Reader] is what query reads through.
package index
