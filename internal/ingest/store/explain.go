package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/remote"
)

const checkNetwork = "check the URL, the network and any proxy in HTTPS_PROXY"

// badCredentialCodes come with status 400 or 403, where one would expect 401.
var badCredentialCodes = []string{
	"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired",
	"AuthenticationFailed", "InvalidAuthenticationInfo", "NoAuthenticationInformation",
}

// explain gives a failure's cause and remedy. It passes on nothing of the server's own message,
// which can echo the request's credentials.
func (b *bucket) explain(ctx context.Context, verb, key string, f *remote.Failure) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cause, remedy := b.diagnose(f)
	return errs.Errorf("cannot %s %s: %w", verb, b.Describe(key), diagnosis{cause, b.isDenied(f)}).Hint("%s", remedy)
}

// diagnosis is a cause. One of a right that the user lacks is an fs.ErrPermission, as on a disk.
type diagnosis struct {
	cause  string
	denied bool
}

func (d diagnosis) Error() string { return d.cause }

func (d diagnosis) Is(target error) bool { return d.denied && target == fs.ErrPermission }

func (b *bucket) isDenied(f *remote.Failure) bool {
	return f.Status == http.StatusForbidden && !isWebPage(f.Header) && !slices.Contains(badCredentialCodes, b.service.errorCode(f.Err))
}

func (b *bucket) diagnose(f *remote.Failure) (cause, remedy string) {
	code := b.service.errorCode(f.Err)
	answer := fmt.Sprintf("HTTP %d", f.Status)
	if isPlainWord(code) {
		answer += " " + code
	}
	region := f.Header.Get("X-Amz-Bucket-Region")
	wrongRegion := f.Status == http.StatusMovedPermanently && b.scheme == "s3" ||
		slices.Contains([]string{"AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"}, code)
	switch {
	case errors.Is(f.Err, errSamePage):
		return f.Err.Error(), checkNetwork
	case f.Host == "":
		return "no usable credentials: " + scrub(f.Err), b.service.signIn
	case f.Silence > 0:
		return fmt.Sprintf("%s sent nothing for %s", f.Host, f.Silence), checkNetwork
	case f.NetErr != nil:
		return fmt.Sprintf("the connection to %s failed: %s", f.Host, scrub(f.NetErr)), checkNetwork
	case isWebPage(f.Header):
		return fmt.Sprintf("%s answered with a web page (HTTP %d), as a proxy or a console does", f.Host, f.Status), checkNetwork
	case wrongRegion && isPlainWord(region):
		return "the bucket is in region " + region, "set region=" + region + " in the URL"
	case wrongRegion:
		return "the bucket is in another region (" + answer + ")", "set region= in the URL to the bucket's region"
	case code == "RequestTimeTooSkewed":
		return "this machine's clock is too far from the server's", "set the clock"
	case f.Status == http.StatusUnauthorized || slices.Contains(badCredentialCodes, code):
		return "the credentials are wrong or have expired (" + answer + ")", b.service.signIn
	case f.Status == http.StatusForbidden:
		return "access is denied (" + answer + ")", "check which account is signed in; it needs " + b.service.rights
	case f.Status == http.StatusNotFound:
		return fmt.Sprintf("%s has no bucket or container %q", f.Host, b.host), "check the name, and the account or endpoint"
	case f.MayPass():
		return fmt.Sprintf("%s keeps failing (%s)", f.Host, answer), "run the command again later; what was fetched is kept"
	}
	return fmt.Sprintf("unexpected answer from %s (%s)", f.Host, answer), checkNetwork
}

func isPlainWord(text string) bool { return len(text) <= 64 && plainWord.MatchString(text) }

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	// credentialInText matches a URL's user and its query, which holds a SAS token, and what a
	// credential process or a token server printed.
	credentialInText = regexp.MustCompile(`(://)[^/\s]*@|\?[^\s"]*=[^\s"]*|(?s:(process output|Response):.*)`)

	secretVariables = []string{
		"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GOOGLE_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN",
		"AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_CONNECTION_STRING",
		"AZURE_STORAGEBLOB_CONNECTIONSTRING", "AZURE_CLIENT_SECRET", "PGPASSWORD",
	}
)

// scrub makes a library's error fit to show: one line, without credentials or control codes.
func scrub(err error) string {
	text := err.Error()
	for _, name := range secretVariables {
		// Replacing a very short value would garble the text, and give the value away.
		if secret := os.Getenv(name); len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, "$"+name)
		}
	}
	text = credentialInText.ReplaceAllString(text, "$1$2")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	const limit = 400
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "..."
	}
	return text
}

// setupError reports a fault in a URL or in local settings.
func (a address) setupError(err error, remedy string) error {
	return errs.Errorf("cannot open %s: %s", a.Location(), scrub(err)).Hint("%s", remedy)
}
