package facts

import (
	"encoding/base64"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Ciphertext is random, so it does not compress. But it is written in base64, and a set stores
// the digits of all its members in six bits each. A set that is anything else is stored as it is.

// Pulumi's passphrase and cloud providers write "v1:", a nonce, ":" and the sealed value. Its
// service writes base64 alone.
const (
	noncePrefix = "v1:"
	nonceDigits = 16
	sealedFrom  = len(noncePrefix) + nonceDigits + 1
)

// A ciphertext's shape is its count of digits, then a bit that says that it has a nonce, then two
// bits that count its padding.
const (
	paddingMask, hasNonce, digitsShift = 3, 4, 3
	padding                            = "==="
)

// putSet returns the number of a new set, or 0 if there are no secrets.
func (w *Writer) putSet(secrets []state.Secret) uint64 {
	if len(secrets) == 0 {
		return 0
	}
	w.item, w.digits = encodeSet(w.item[:0], w.digits[:0], secrets)
	return w.sets.Add(w.batch, w.item)
}

// encodeSet appends to out and to digits, which is only a buffer.
func encodeSet(out codec.Encoder, digits []byte, secrets []state.Secret) (_ codec.Encoder, _ []byte) {
	out.Uint(uint64(len(secrets)))
	for _, secret := range secrets {
		text, start, shape := secret.Ciphertext, len(digits), 0
		if len(text) >= sealedFrom && text[:len(noncePrefix)] == noncePrefix && text[sealedFrom-1] == ':' {
			digits, text, shape = append(digits, text[len(noncePrefix):sealedFrom-1]...), text[sealedFrom:], hasNonce
		}
		for shape&paddingMask < paddingMask && strings.HasSuffix(text, "=") {
			text, shape = text[:len(text)-1], shape+1
		}
		digits = append(digits, text...)
		out.Uint(uint64((len(digits)-start)<<digitsShift | shape))
	}
	// In whole groups of four, every digit comes back as it was, whatever bits the last ones carry.
	digits = append(digits, "AAA"[:-len(digits)&3]...)
	packed, err := base64.RawStdEncoding.AppendDecode(out, digits)
	if err == nil && len(packed)-len(out) == len(digits)/4*3 { // the decoder passes over line breaks
		return packed, digits
	}
	out = append(out[:0], 0)
	for _, secret := range secrets {
		out.String(secret.Ciphertext)
	}
	return out, digits
}

func decodeSet(item []byte) ([]state.Secret, error) {
	d := codec.NewDecoder(item) // a lost set is empty, and fails here
	secrets := make([]state.Secret, d.Count())
	if len(secrets) == 0 {
		for d.More() {
			secrets = append(secrets, state.Secret{Ciphertext: d.String()})
		}
		return secrets, d.Done()
	}
	shapes := make([]uint64, 0, 16)
	for range secrets {
		shapes = append(shapes, d.Uint())
	}
	digits := base64.RawStdEncoding.AppendEncode(make([]byte, 0, 1<<10), item[len(item)-len(d.Rest()):])
	var text strings.Builder // the secrets share one string
	text.Grow(len(digits) + len(secrets)*len(noncePrefix+":"+padding))
	for i, shape := range shapes {
		start, count, nonce := text.Len(), shape>>digitsShift, shape&hasNonce != 0
		if count > uint64(len(digits)) || nonce && count < nonceDigits {
			return nil, codec.ErrMalformed
		}
		own := digits[:count]
		if digits = digits[count:]; nonce {
			text.WriteString(noncePrefix)
			text.Write(own[:nonceDigits])
			text.WriteByte(':')
			own = own[nonceDigits:]
		}
		text.Write(own)
		text.WriteString(padding[:shape&paddingMask])
		secrets[i].Ciphertext = text.String()[start:]
	}
	return secrets, d.Done()
}

// ciphertextsOf returns the secrets of a resource, without their classes.
func (r *Reader) ciphertextsOf(ref uint64) []state.Secret {
	if setOf(ref) == 0 {
		return r.row(ref).secrets
	}
	secrets, err := decodeSet(r.sets.item(setOf(ref)))
	r.store.Must(store.Ciphertexts, codec.SerialKey(setOf(ref)), err)
	return secrets
}
