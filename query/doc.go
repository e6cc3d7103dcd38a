// Package query answers questions about a stack's history from its index.
//
// [Read] opens a [History], whose methods are the analyses. They print nothing, and return plain
// values whose JSON is that of the hist command. Secrets are never in a result, and values that
// look like credentials are masked. Other text is as the state held it: escape it before showing it.
//
// A version is named by a string, as on the command line, and a [Filter] narrows an answer. Every
// kind of finding embeds [Finding]; docs/findings.md states the rules by which they are decided.
// The wording of summaries, evidence and advice may change, and structs may gain fields.
//
// # Where things are
//
// A question has the file of its name, which holds its result types, and helpers in name_*.go.
//
//	What happened       log, blame, diff (also Export), search, providers
//	What is wrong       refs, flapping, drift, why, unfinished, failures, lost_outputs, and
//	                    departures (Vanished and Dropped); doctor gathers them all
//	Pulumi's output     explain: the history behind an error, a log or a preview
//	A mended state      repair
//	The whole history   walk and marks, for a report or a dump
//
// The other files are what the questions share.
//
//	history                    the open index, and lookups in it
//	versions, names, filter    from a user's words to versions and resources
//	update, config, value      a run, its config and a property value, made safe to show
//	feed                       which dependency brought about a changed input
//	finding, phrases           ids, evidence, advice and their wording
package query
