package transcript

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// problemWordings are parts of the messages that leave a stack stuck. Case, spaces and underscores
// do not count, and the first row that fits is taken. A row with no kind holds messages that
// would be mistaken for a later one.
var problemWordings = []struct {
	kind    ProblemKind
	phrases []string
}{
	{StackLocked, lockWordings},
	{ApplyConflict, []string{"Server-Side Apply field conflict", "had an apply conflict", "conflict: conflict with", "conflicts: conflicts with"}},
	{MissingPlugin, []string{
		"no resource plugin", "could not load plugin for", "download and install resource plugin", "failed to download plugin",
		"failed to load resource plugin", "could not find plugin",
	}},
	{CannotDecrypt, []string{
		"incorrect passphrase", "passphrase must be set", "decrypting secret", "failed to decrypt", "could not decrypt",
		"cipher: message authentication failed", "constructing secrets manager", "getting secrets manager",
		"get stack secrets manager", "no secrets manager could be found", "could not create a decrypter",
	}},
	// The backend's own credentials, which are not in the state.
	{"", []string{".pulumi/", `.pulumi\`, "unable to open bucket", "unable to check if bucket", "pulumi login", "PULUMI_ACCESS_TOKEN"}},
	// Kubernetes reports a refused token as an unreachable cluster.
	{CredentialsRefused, []string{"asked for the client to provide credentials", "must be logged in to the server", "getting credentials: exec"}},
	{ClusterUnreachable, []string{
		"cluster is unreachable", "cluster unreachable", "unreachable cluster", "unable to load schema information from the API server",
		"unable to fetch schema", "unable to connect to the server", "unable to load Kubernetes client configuration",
	}},
	{CredentialsRefused, []string{
		// AWS
		"ExpiredToken", "InvalidClientTokenId", "InvalidAccessKeyId", "UnrecognizedClientException", "SignatureDoesNotMatch",
		"InvalidIdentityToken", "AuthFailure:", "security token included in the request is", "validating provider credentials",
		"unable to validate AWS credentials", "No valid credential sources found", "NoCredentialProviders",
		"failed to refresh cached credentials", "Failed to refresh cached SSO credentials", "Invalid credentials configured",
		// Google Cloud, and OAuth anywhere
		"invalid authentication credentials", "oauth2: cannot fetch token", "invalid_grant", `"invalid_client"`, "invalid_rapt",
		"could not find default credentials", "failed to load application credentials", "Error 401", "ACCESS_TOKEN_EXPIRED",
		// Azure
		"AADSTS", "ExpiredAuthenticationToken", "InvalidAuthenticationToken", "Credential authentication failed", "run 'az login'",
		// Cloudflare
		"Authentication error", "Invalid access token", "Invalid API token", "Unable to authenticate", "Unknown X-Auth-Key",
		// Others
		"401 Unauthorized", "Bad credentials", "code = Unauthenticated", "status code: 401",
	}},
	{ReleaseBusy, []string{"another operation (install/upgrade/rollback) is in progress"}},
	{ChangedMeanwhile, []string{
		"OptimisticLock", "the object has been modified", "Revision Id provided does not match", "InvalidIfMatchVersion",
		"conditionNotMet", "concurrent policy changes", "fingerprint either invalid", "Invalid fingerprint", "ETag mismatch",
		"etag does not match", "If-Match header is not satisfied", "PreconditionFailed", "do not match the current values",
	}},
	// What exists is the stack, or an entry of its state.
	{"", []string{"resource 'urn:", "stack '"}},
	{AlreadyExists, []string{
		"already exists", "already exist:", "BucketAlreadyOwnedByYou", "ResourceExistsException", "QueueNameExists", ".Duplicate",
		"DuplicateLoadBalancerName", "DuplicateTargetGroupName", "Function already exist", "already scheduled for deletion",
		"cannot create already existing resource", "is already taken", "has already been taken", "AlreadyTaken", "RoleAssignmentExists", "you already own it",
		"cannot re-use a name that is still in use", "cannot reuse a name that is still in use",
		"PriorityInUse", "name is already in use", "name already in use", "is already in use by", "InvalidSubnet.Conflict",
	}},
}

var lockWordings = []string{"stack is currently locked", "Another update is currently in progress"}

var squeezedWordings = sync.OnceValue(func() [][]string {
	var rows [][]string
	for _, row := range problemWordings {
		rows = append(rows, lists.Map(row.phrases, squeeze))
	}
	return rows
})

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// KindOfError returns the known error that a message is, or "".
func KindOfError(message string) ProblemKind {
	message = squeeze(message)
	for i, phrases := range squeezedWordings() {
		if containsAny(message, phrases...) {
			return problemWordings[i].kind
		}
	}
	return ""
}

// problemOf returns the known error that a diagnostic is, or nil.
func problemOf(d Diagnostic) *Problem {
	p := &Problem{Kind: KindOfError(d.Message), Resource: d.Resource}
	if p.Kind == "" {
		return nil
	}
	for _, urn := range d.URNs() {
		if state.URN(urn).IsProvider() {
			p.Provider = cmp.Or(p.Provider, urn)
		} else if p.Resource.Name == "" || p.Resource.Type == state.RootType {
			p.Resource = resourceOf(urn)
		}
	}
	switch p.Kind {
	case StackLocked:
		if locks := readLocks(d.Message); len(locks) > 0 {
			p.Holder, p.Since = locks[0].Holder, locks[0].Since
		}
	case MissingPlugin:
		p.readPlugin(d.Message)
	case ApplyConflict:
		p.Conflicts = readConflicts(d.Message)
	}
	return p
}

const versionPattern = `v?(\d+\.\d+\.\d+(?:[-+][\w.+-]*\w)?)`

// pluginWordings each give a package and perhaps its version.
var pluginWordings = []func() *regexp.Regexp{
	lazy(`plugin install resource ([\w-]+)(?: ` + versionPattern + `)?`),
	lazy(`resource plugin '(?:pulumi-resource-)?([\w-]+?)(?:-` + versionPattern + `)?'`),
	lazy(`resource plugin '(?:pulumi-resource-)?([\w-]+)'[^:]*? ?at version ` + versionPattern),
	lazy(`download plugin: ([\w-]+?)-` + versionPattern),
	lazy(`(?:plugin for|load resource plugin) ([\w-]+)()`),
}

var defaultProviderName = lazy(`^default_(\d+)_(\d+)_(\d+)$`)

func (p *Problem) readPlugin(message string) {
	message = strings.Join(strings.Fields(message), " ")
	for _, wording := range pluginWordings {
		if m := wording().FindStringSubmatch(message); m != nil && (p.Package == "" || p.Package == m[1]) {
			p.Package, p.Version = m[1], cmp.Or(p.Version, m[2])
		}
	}
	// A message that was cut short still has the provider, whose name may tell the version.
	provider := p.Resource
	if p.Provider != "" {
		provider = resourceOf(p.Provider)
	}
	if !state.IsProviderType(provider.Type) {
		return
	}
	p.Provider, p.Package = provider.URN, cmp.Or(p.Package, provider.TypeName())
	if m := defaultProviderName().FindStringSubmatch(provider.Name); m != nil && p.Package == provider.TypeName() {
		p.Version = cmp.Or(p.Version, strings.Join(m[1:], "."))
	}
}

var (
	conflictManager = lazy(`conflicts?\s+with\s+\\?"([^"\\]+)`)
	// A field's keys may hold spaces, within quotes.
	conflictField = lazy(`(?::|(?:^|\s)-)\s+(\.(?:[^\s"]|"[^"\n]*")+)`)
)

// readConflicts reads Kubernetes's list of managers, each of which has one field or a list of them.
func readConflicts(message string) []Conflict {
	var conflicts set[Conflict]
	managers := conflictManager().FindAllStringSubmatchIndex(message, -1)
	for i, at := range managers {
		manager, rest := message[at[2]:at[3]], message[at[1]:]
		if i+1 < len(managers) {
			rest = message[at[1]:managers[i+1][0]]
		}
		fields := conflictField().FindAllStringSubmatch(rest, -1)
		for _, field := range fields {
			conflicts.add(Conflict{Manager: manager, Field: strings.TrimRight(field[1], ",;:")})
		}
		if len(fields) == 0 {
			conflicts.add(Conflict{Manager: manager})
		}
	}
	return conflicts.items
}

var lockHolder = lazy(`^: created by\s+(\S+\s+\(pid\s+\d+\))\s+at\s+(\d[\w:.+-]+)`)

// readLocks returns the locks whose holders a message names. It leaves out their URLs, which may
// hold a password.
func readLocks(text string) []Problem {
	var locks []Problem
	for phrase := range occurrences(text, ": created by") {
		if m := lockHolder().FindStringSubmatch(phrase); m != nil {
			locks = append(locks, Problem{Kind: StackLocked, Holder: strings.Join(strings.Fields(m[1]), " "), Since: m[2]})
		}
	}
	return locks
}
