// Package remote says when to try a request again, and how long to wait for an answer.
//
// The SDKs of AWS and Azure retry, follow redirects and correct the clock by themselves, but neither
// notices a server that falls silent, or retries a body that breaks off. A [Retrier] does that for
// them, and all of it for the clients that have no SDK. It goes by what [Watch] saw on the wire.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// ConnectLimit is the time to open a connection.
	ConnectLimit = 5 * time.Second
	// SilenceLimit is how long a server may send nothing, before or within an answer.
	SilenceLimit = 30 * time.Second

	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	longestHold  = time.Minute
)

// trouble is a kind of failure that may be gone at the next try.
type trouble int

const (
	lasting trouble = iota
	failing
	stalling
	limiting
)

// maxTries says how many tries may end in each kind of trouble. A stall is slow to show, and a
// rate limit is sure to end.
var maxTries = map[trouble]int{lasting: 1, failing: 4, stalling: 2, limiting: 8}

// Retrier repeats operations on one server. The zero value is ready, and safe for concurrent use.
type Retrier struct {
	// Silence and FirstPause replace the usual times, if set.
	Silence, FirstPause time.Duration
	// SDKRetries is set if an operation has already tried again when it fails before the answer's body.
	SDKRetries bool
	// Warn, if set, is told when the server asks for a long wait.
	Warn func(string)

	mu        sync.Mutex
	heldUntil time.Time
}

// Failure is the last try of an operation.
type Failure struct {
	// Err is the operation's own error.
	Err error
	// Host is empty if no request was made, as when there are no credentials to sign one with.
	Host string
	// NetErr is set if the connection failed, before or within the answer.
	NetErr error
	Status int
	Header http.Header
	// Silence is how long nothing came, if the try was given up for that.
	Silence time.Duration
}

// Do returns nil once operation succeeds. Its requests must use its context, and a sender
// from [Watch].
func (r *Retrier) Do(ctx context.Context, operation func(context.Context) error) *Failure {
	return r.DoWithin(ctx, SilenceLimit, operation)
}

// DoWithin is like Do, for an operation in which the server may be silent for another time.
func (r *Retrier) DoWithin(ctx context.Context, silence time.Duration, operation func(context.Context) error) *Failure {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: cmp.Or(r.FirstPause, firstPause), MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.2,
	}
	var last Failure
	troubles := map[trouble]int{}
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		if err := r.waitOutHold(ctx); err != nil {
			return none, err
		}
		last = watched(ctx, cmp.Or(r.Silence, silence), operation)
		if last.Err == nil {
			return none, nil
		}
		kind := last.trouble()
		troubles[kind]++
		retriedBySDK := r.SDKRetries && kind == failing && last.Status != http.StatusOK
		if retriedBySDK || troubles[kind] == maxTries[kind] {
			return none, backoff.Permanent(last.Err)
		}
		r.hold(retryAfter(last.Header.Get("Retry-After"), time.Now()))
		return none, last.Err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	last.Err = err
	return &last
}

// MayPass reports whether the failure may be gone later.
func (f *Failure) MayPass() bool { return f.trouble() != lasting }

func (f *Failure) trouble() trouble {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](f.NetErr)
	_, notTLS := errors.AsType[tls.RecordHeaderError](f.NetErr)
	lookup, isLookup := errors.AsType[*net.DNSError](f.NetErr)
	switch {
	case f.Host == "", untrusted, notTLS, isLookup && lookup.IsNotFound:
		return lasting
	case f.Silence > 0:
		return stalling
	case f.Status == http.StatusTooManyRequests:
		return limiting
	case f.NetErr != nil, f.Status == http.StatusRequestTimeout, f.Status >= http.StatusInternalServerError:
		return failing
	}
	return lasting
}

// hold keeps back every request, since a rate limit applies to them all.
func (r *Retrier) hold(wait time.Duration) {
	if wait > 2*time.Second && r.Warn != nil {
		r.Warn("the backend asks for fewer requests; waiting as told")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if until := time.Now().Add(min(wait, longestHold)); until.After(r.heldUntil) {
		r.heldUntil = until
	}
}

func (r *Retrier) waitOutHold(ctx context.Context) error {
	r.mu.Lock()
	wait := time.Until(r.heldUntil)
	r.mu.Unlock()
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// retryAfter reads seconds or a date. It returns 0 or less if there is nothing to wait for.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(strings.TrimSpace(header), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}
