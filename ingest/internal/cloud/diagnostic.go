package cloud

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// withheld stands for an error in which nothing was recognised.
const withheld = "error text withheld; see the update in Pulumi Cloud"

// errorCodes are matched with their case, anywhere in the text.
var errorCodes = strings.Fields(`
	AccessDenied UnauthorizedOperation AuthFailure ExpiredToken InvalidClientTokenId SignatureDoesNotMatch
	UnrecognizedClientException OptInRequired ValidationError ValidationException InvalidParameterValue
	InvalidParameterCombination InvalidParameterException InvalidRequestException MalformedPolicyDocument
	ClientException DependencyViolation DeleteConflict ConflictException ResourceConflictException ResourceInUse
	ResourceNotFound NoSuchBucket NoSuchEntity BucketAlreadyExists BucketAlreadyOwnedByYou BucketNotEmpty
	EntityAlreadyExists LimitExceeded Throttling TooManyRequests InsufficientInstanceCapacity
	InvalidAMIID InvalidGroup InvalidSubnet InvalidVpcID InvalidPermission ServiceUnavailable InternalFailure
	AuthorizationFailed AuthenticationFailed InvalidAuthenticationToken ResourceGroupNotFound SkuNotAvailable
	QuotaExceeded OperationNotAllowed RequestDisallowedByPolicy MissingSubscriptionRegistration ScopeLocked
	AnotherOperationInProgress StorageAccountAlreadyTaken AllocationFailed
	PERMISSION_DENIED UNAUTHENTICATED RESOURCE_EXHAUSTED FAILED_PRECONDITION INVALID_ARGUMENT ALREADY_EXISTS
	NOT_FOUND SERVICE_DISABLED ZONE_RESOURCE_POOL_EXHAUSTED invalid_grant
	ImagePullBackOff ErrImagePull CrashLoopBackOff CreateContainerConfigError MinimumReplicasUnavailable
	ProgressDeadlineExceeded BackoffLimitExceeded OOMKilled`)

// errorPhrases are matched in lower case.
var errorPhrases = []string{
	"update failed", "update canceled", "refresh failed", "destroy failed", "unhandled exception",
	"snapshot integrity failure", "refers to unknown provider", "duplicate resource urn",
	"missing required configuration", "missing required property", "marked for protection", "is protected",
	"failed to load plugin", "no resource plugin", "no valid credential", "not authorized", "unauthorized",
	"access denied", "permission denied", "forbidden", "has expired", "already exists", "already in use",
	"not found", "does not exist", "is invalid", "not available", "not supported", "field is immutable",
	"apply failed with", "cluster is unreachable", "failed to fully initialize", "quota", "rate exceeded",
	"insufficient capacity", "timed out", "timeout while waiting", "deadline exceeded", "unexpected state",
	"connection refused", "connection reset", "no such host", "unknown authority", "out of memory",
}

var httpStatus = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:status ?(?:code)?|http(?:/1\.1)?|googleapi: error|response)[ :=]+` +
		`(40[0-9]|41[0-5]|42[29]|50[0-4])\b`)
})

// summarise says what kind of error a diagnostic reports, using none of its own text.
//
// A provider can print any value in an error, marked as secret or not, and no filter can know them
// all. So the summary is built only from the fixed lists above and a known HTTP status.
func summarise(message string) string {
	var found []string
	for _, code := range errorCodes {
		if strings.Contains(message, code) {
			found = append(found, code)
		}
	}
	lower := strings.ToLower(message)
	if match := httpStatus().FindStringSubmatch(lower); match != nil {
		found = append(found, "HTTP "+match[1])
	}
	for _, phrase := range errorPhrases {
		if strings.Contains(lower, phrase) {
			found = append(found, phrase)
		}
	}
	if len(found) == 0 {
		return withheld
	}
	// A short entry that lies within a longer one adds nothing.
	return strings.Join(slices.DeleteFunc(slices.Clone(found), func(short string) bool {
		return slices.ContainsFunc(found, func(long string) bool { return long != short && strings.Contains(long, short) })
	}), "; ")
}
