package index

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Decrypter returns the plaintext of each ciphertext, or nil for one that does not decrypt.
// The provider is a checkpoint's secrets_providers. An error that wraps [ErrNoKey] skips the
// versions under that key; any other stops the work.
type Decrypter func(ctx context.Context, provider []byte, ciphertexts []string) ([][]byte, error)

// ErrNoKey means that the key of some versions is not at hand.
var ErrNoKey = errors.New("no key")

// ExpectClassify announces a call of Classify, so that new versions are derived once, after it.
func (w *Writer) ExpectClassify() { w.deferred = true }

// Classify records which secrets are equal, in the versions where that is not yet known, and
// returns how many versions it did and how many had no key.
//
// It stores a number for each secret, and for each number one of its ciphertexts. Plaintexts and
// their hashes exist only in memory, so the index offers nothing to test a guess against.
func (w *Writer) Classify(ctx context.Context, decrypt Decrypter) (done, locked int, err error) {
	if err := w.do(w.commit); err != nil {
		return 0, 0, err
	}
	c := &classifier{Writer: w, decrypt: decrypt}
	// A failure to decrypt must not cost the facts, so it does not count as the Writer's.
	for i := 0; i < len(w.entries) && err == nil; i++ {
		e := &w.entries[i]
		if e.classified || e.Gap != "" {
			continue
		}
		var found bool
		failure := w.do(func() error {
			if found, err = c.classify(ctx, *e); err != nil {
				return nil
			}
			e.classified = true
			w.batch.put(entriesBucket, []byte(e.Key), e.encode())
			w.meta.Stale = w.meta.Stale || found && i < w.meta.Derived
			return w.commitIfDue()
		})
		switch {
		case failure != nil:
			return done, locked, failure
		case errors.Is(err, ErrNoKey):
			locked, err = locked+1, ctx.Err()
		case err == nil:
			done, err = done+1, ctx.Err()
		}
	}
	if err == nil && locked == 0 {
		w.meta.LostSecrets = false
	}
	return done, locked, err
}

type classifier struct {
	*Writer
	decrypt Decrypter
	// numbers are those of the family in use, by the hash of their plaintext.
	numbers map[[sha256.Size]byte]uint32
	// seen holds the rows of the last version.
	seen map[uint64]bool
}

// classify handles the rows of an entry that are new, and reports whether any had a secret.
func (c *classifier) classify(ctx context.Context, e Entry) (bool, error) {
	seen := map[uint64]bool{}
	var numbers []uint64
	var sizes []int
	var ciphertexts []string
	for _, number := range c.rowsOf(e) {
		seen[number] = true
		if c.seen[number] {
			continue
		}
		if stored := c.row(number); len(stored.ciphertexts) > 0 && c.store.get(secretsBucket, serialKey(number)) == nil {
			numbers, sizes = append(numbers, number), append(sizes, len(stored.ciphertexts))
			ciphertexts = append(ciphertexts, stored.ciphertexts...)
		}
	}
	if len(numbers) > 0 {
		plaintexts, err := c.decrypt(ctx, c.providerIn(e.frame), ciphertexts)
		if err == nil && c.numbers == nil {
			err = c.resumeFamily(ctx)
		}
		if err != nil {
			return false, err
		}
		for i, number := range numbers {
			var record encoder
			record.uint(uint64(c.meta.Family))
			for at := range sizes[i] {
				record.uint(uint64(c.classOf(plaintexts[at], ciphertexts[at], e.frame)))
			}
			plaintexts, ciphertexts = plaintexts[sizes[i]:], ciphertexts[sizes[i]:]
			c.batch.put(secretsBucket, serialKey(number), record)
		}
	}
	c.seen = seen
	return len(numbers) > 0, nil
}

func (c *classifier) providerIn(frame uint64) []byte {
	return (&state.Snapshot{Frame: c.part(frame)}).SecretsProvider()
}

func (c *classifier) classOf(plaintext []byte, ciphertext string, frame uint64) uint32 {
	if plaintext == nil {
		return 0
	}
	hash := sha256.Sum256(plaintext)
	if c.numbers[hash] == 0 {
		c.numbers[hash] = uint32(len(c.numbers) + 1)
		var record encoder
		record.uint(frame)
		record.string(ciphertext)
		c.batch.put(classesBucket, numberKey(int(c.meta.Family), len(c.numbers)), record)
	}
	return c.numbers[hash]
}

// resumeFamily decrypts one secret of each class in the newest family. If it cannot read them all,
// a new secret might equal an unread one, so it starts a family that is never compared with that.
func (c *classifier) resumeFamily(ctx context.Context) error {
	type samples struct {
		numbers     []uint32
		ciphertexts []string
	}
	byProvider := map[string]*samples{}
	for key, record := range c.store.scan(classesBucket, numberKey(int(c.meta.Family))) {
		d := newDecoder(record)
		frame, ciphertext := d.uint(), d.string()
		c.store.must(classesBucket, key, d.done())
		provider := string(c.providerIn(frame))
		if byProvider[provider] == nil {
			byProvider[provider] = &samples{}
		}
		group := byProvider[provider]
		group.numbers, group.ciphertexts = append(group.numbers, uint32(keyNumber(key, 0))), append(group.ciphertexts, ciphertext)
	}

	numbers, whole := map[[sha256.Size]byte]uint32{}, c.meta.Family != 0
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		group := byProvider[provider]
		plaintexts, err := c.decrypt(ctx, []byte(provider), group.ciphertexts)
		if err != nil && !errors.Is(err, ErrNoKey) {
			return err
		}
		whole = whole && err == nil
		for i, plaintext := range plaintexts {
			whole = whole && plaintext != nil
			numbers[sha256.Sum256(plaintext)] = group.numbers[i]
		}
	}
	c.numbers = numbers
	if !whole {
		clear(c.numbers)
		c.meta.Family++
	}
	return nil
}

// secretsOf returns a row's secrets, with their classes if those are known.
func (r *Reader) secretsOf(number uint64, stored row) []state.Secret {
	if len(stored.ciphertexts) == 0 {
		return nil
	}
	secrets := make([]state.Secret, len(stored.ciphertexts))
	for i, ciphertext := range stored.ciphertexts {
		secrets[i].Ciphertext = ciphertext
	}
	if !r.Decrypted() {
		return secrets
	}
	if record := r.store.get(secretsBucket, serialKey(number)); record != nil {
		d := newDecoder(record)
		family := uint32(d.uint())
		for i := range secrets {
			if class := uint32(d.uint()); class != 0 {
				secrets[i].Class = state.SecretClass{Family: family, Number: class}
			}
		}
		r.store.must(secretsBucket, serialKey(number), d.done())
	}
	return secrets
}
