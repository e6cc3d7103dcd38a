package query

import (
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/safe"
)

// Value is a property value that is safe to show: a secret is the text "[secret]", and a likely
// credential is masked. The zero Value stands for a property that is not there. It marshals as plain
// JSON, and has the methods IsZero, String, Short and Equal.
type Value = safe.Value

// Change is one difference between two records of a resource, or between two configs. It has the
// fields Side, Path, Old, New, Inside and Cosmetic, which docs/json.md explains.
type Change = safe.Change

// Inner is a difference within a string. It has the fields Place, Old and New.
type Inner = safe.Inner

// Statement is one statement of a policy that differs, as the method Statements of a Change returns it.
// It has a Name, a Sentence that follows the name, and Lines.
type Statement = safe.Statement

// StatementLine is one value of a statement. It has a Sign, a Key and a Value.
type StatementLine = safe.StatementLine

// Update is a version and the run that made it. Its fields, such as Version, Kind, Time, Commit and
// Author, are the keys that docs/json.md lists for an update.
type Update = describe.Update

// ByFileTime is the words that follow the time of an Update whose TimeOfFile is set.
const ByFileTime = describe.ByFileTime
