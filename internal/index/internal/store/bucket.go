// Package store keeps checksummed records in the buckets of one bbolt file. It knows nothing of what
// they mean, and is the only package that calls bbolt.
//
// A payload that a [File] returns is valid only until the file's next commit.
package store

// Bucket is a table of records in the order of their keys.
type Bucket uint8

// The buckets. docs/development/index-format.md describes each.
const (
	Meta Bucket = iota
	Entries
	States
	Rows
	Ciphertexts
	Parts
	Hashes
	Secrets
	Classes
	Runs

	Versions // the first derived one
	Identities
	URNs
	Events
	Changed
	Users
	Faults
	Unfinished

	BucketCount
)

var bucketNames = [BucketCount][]byte{
	[]byte("meta"), []byte("entries"), []byte("states"), []byte("rows"), []byte("ciphertexts"), []byte("parts"),
	[]byte("hashes"), []byte("secrets"), []byte("classes"), []byte("runs"),
	[]byte("versions"), []byte("identities"), []byte("urns"), []byte("events"), []byte("changed"),
	[]byte("users"), []byte("faults"), []byte("unfinished"),
}

func (b Bucket) String() string { return string(bucketNames[b]) }

// Derived reports whether the bucket is one of the derived tables.
func (b Bucket) Derived() bool { return b >= Versions }

// sparse is true of the buckets in which the absence of a record is an answer. In the others a
// count or a reference tells that one is lost.
func (b Bucket) sparse() bool { return b == Secrets || b == Classes || b == URNs || b == Users }

// fill is how full a split leaves a page. Where later keys go between the earlier ones, a page
// that was left full would split again with each commit.
func (b Bucket) fill() float64 {
	if b == Events || b == Hashes || b == Identities {
		return 0.7
	}
	return 0.95
}
