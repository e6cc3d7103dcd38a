// Package query answers questions about a stack's history from its index.
//
// [Read] opens a [History], whose methods are the analyses. They print nothing, and return plain
// values whose JSON is that of the hist command. Secrets are never in a result, and values that
// look like credentials are masked. Other text is as the state held it: escape it before showing it.
//
// A version is named by a string, as on the command line, and a [Filter] narrows an answer. Every
// kind of finding embeds [Finding]; docs/findings.md says what each means.
// The wording of summaries, evidence and advice may change, and structs may gain fields.
package query
