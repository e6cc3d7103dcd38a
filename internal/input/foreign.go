package input

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
)

// ForeignError says what a file is instead of the JSON or the log that it should be.
type ForeignError struct {
	// Looks follows "it is".
	Looks  string
	Remedy string
}

func (e *ForeignError) Error() string { return "it is " + e.Looks }

// ErrNotText is a file with no known signature, whose start is not text.
var ErrNotText = &ForeignError{"not text in UTF-8, nor in UTF-16 with a byte order mark", "save the files as UTF-8, or restore them"}

const decryptFirst = "decrypt the files, or a copy of them"

var (
	errSOPS     = &ForeignError{"encrypted with SOPS", decryptFirst}
	errConflict = &ForeignError{"in the middle of a git merge conflict", "resolve the conflicts"}
)

// signatures are how such files start. The first that fits counts.
var signatures = []struct {
	starts []string
	is     *ForeignError
}{
	{[]string{"\x00GITCRYPT"}, &ForeignError{"encrypted with git-crypt", "run `git-crypt unlock` in the repository"}},
	{[]string{"version https://git-lfs."}, &ForeignError{"a Git LFS pointer", "run `git lfs pull` in the repository"}},
	{[]string{"/annex/objects/"}, &ForeignError{"a git-annex pointer", "run `git annex get` in the repository"}},
	{[]string{"age-encryption.org/", "-----BEGIN AGE "}, &ForeignError{"encrypted with age", decryptFirst}},
	{[]string{"-----BEGIN PGP MESSAGE"}, &ForeignError{"encrypted with PGP", decryptFirst}},
	{[]string{"$ANSIBLE_VAULT;"}, &ForeignError{"encrypted with Ansible Vault", decryptFirst}},
	{[]string{"Salted__", "U2FsdGVkX1"}, &ForeignError{"encrypted with OpenSSL, as by transcrypt", decryptFirst}},
	{[]string{"PK\x03\x04"}, &ForeignError{"a zip archive", "unpack the files"}},
	{[]string{"<<<<<<< "}, errConflict},
	{[]string{"<"}, &ForeignError{"an HTML or XML page, not a Pulumi state", "download the files again; an error or a sign-in page was saved in their place"}},
}

// sopsStart is keys and brackets up to a first value that is encrypted, in JSON or YAML.
var sopsStart = regexp.MustCompile(`^(?:[\s{}\[\],]|null|(?:"[^"]*"|\w+)\s*:)*"?ENC\[AES256_GCM,`)

// Recognise returns a *ForeignError if text is a known kind of file that hist cannot read, or else nil.
func Recognise(text []byte) error {
	start := bytes.TrimSpace(text[:min(len(text), 512)])
	for _, signature := range signatures {
		for _, mark := range signature.starts {
			if bytes.HasPrefix(start, []byte(mark)) {
				return signature.is
			}
		}
	}
	switch {
	case sopsStart.Match(start):
		return errSOPS
	case !strings.HasPrefix(http.DetectContentType(start), "text/"):
		return ErrNotText
	case bytes.Contains(text, []byte("\n<<<<<<< ")):
		return errConflict
	}
	return nil
}
