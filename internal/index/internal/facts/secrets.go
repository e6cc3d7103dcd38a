package facts

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Decrypter returns the plaintext of each ciphertext, or nil for one that does not decrypt.
// The provider is a checkpoint's secrets_providers. An error that wraps [ErrNoKey] skips the
// versions under that key; any other stops the work.
type Decrypter func(ctx context.Context, provider []byte, ciphertexts []string) ([][]byte, error)

// ErrNoKey means that the key of some versions is not at hand.
var ErrNoKey = errors.New("no key")

// Classify records which secrets are equal, in the versions where that is not yet known, and
// returns how many versions it did and how many had no key.
//
// It stores a number for each secret, and for each number one of its ciphertexts. Plaintexts and
// their hashes exist only in memory, so the index offers nothing to test a guess against.
func (w *Writer) Classify(ctx context.Context, decrypt Decrypter) (done, locked int, err error) {
	if err := w.Do(w.owner.Commit); err != nil {
		return 0, 0, err
	}
	defer func() { w.r.resources = Cache[state.Resource]{} }() // they lack the new classes
	c := &classifier{Writer: w, decrypt: decrypt}
	// A failure to decrypt must not cost the facts, so it does not count as the Writer's.
	for i := 0; i < len(w.entries) && err == nil; i++ {
		e := &w.entries[i]
		if e.Classified || e.Gap != "" {
			continue
		}
		var found bool
		failure := w.Do(func() error {
			if found, err = c.classify(ctx, *e); err != nil {
				return nil
			}
			e.Classified = true
			w.save(e)
			if found {
				w.changed(i)
			}
			return w.owner.CommitIfDue()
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
	// seen holds the references of the last version.
	seen map[uint64]bool
}

// classify handles the resources of an entry that are new, and reports whether any had a secret.
func (c *classifier) classify(ctx context.Context, e Entry) (bool, error) {
	seen := map[uint64]bool{}
	var numbers []uint64
	var sizes []int
	var ciphertexts []string
	for _, number := range c.r.references(e) {
		seen[number] = true
		if c.seen[number] {
			continue
		}
		if secrets := c.r.ciphertextsOf(number); len(secrets) > 0 && c.r.store.Get(store.Secrets, codec.SerialKey(number)) == nil {
			numbers, sizes = append(numbers, number), append(sizes, len(secrets))
			for _, secret := range secrets {
				ciphertexts = append(ciphertexts, secret.Ciphertext)
			}
		}
	}
	if len(numbers) > 0 {
		plaintexts, err := c.decrypt(ctx, c.providerIn(e.FramePart), ciphertexts)
		if err == nil && c.numbers == nil {
			err = c.resumeFamily(ctx)
		}
		if err != nil {
			return false, err
		}
		for i, number := range numbers {
			var record codec.Encoder
			record.Uint(uint64(c.meta.Family))
			for at := range sizes[i] {
				record.Uint(uint64(c.classOf(plaintexts[at], ciphertexts[at], e.FramePart)))
			}
			plaintexts, ciphertexts = plaintexts[sizes[i]:], ciphertexts[sizes[i]:]
			c.batch.Put(store.Secrets, codec.SerialKey(number), record)
		}
	}
	c.seen = seen
	return len(numbers) > 0, nil
}

func (c *classifier) providerIn(frame uint64) []byte {
	return (&state.Snapshot{Frame: c.r.Part(frame)}).SecretsProvider()
}

func (c *classifier) classOf(plaintext []byte, ciphertext string, frame uint64) uint32 {
	if plaintext == nil {
		return 0
	}
	hash := sha256.Sum256(plaintext)
	if c.numbers[hash] == 0 {
		c.numbers[hash] = uint32(len(c.numbers) + 1)
		var record codec.Encoder
		record.Uint(frame)
		record.String(ciphertext)
		c.batch.Put(store.Classes, codec.NumberKey(int(c.meta.Family), len(c.numbers)), record)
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
	for key, record := range c.r.store.Scan(store.Classes, codec.NumberKey(int(c.meta.Family))) {
		frame, ciphertext := c.r.memberIn(key, record)
		provider := string(c.providerIn(frame))
		if byProvider[provider] == nil {
			byProvider[provider] = &samples{}
		}
		group := byProvider[provider]
		group.numbers, group.ciphertexts = append(group.numbers, uint32(codec.KeyNumber(key, 0))), append(group.ciphertexts, ciphertext)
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

// memberIn decodes a record of the classes.
func (r *Reader) memberIn(key, record []byte) (frame uint64, ciphertext string) {
	d := codec.NewDecoder(record)
	frame, ciphertext = d.Uint(), d.String()
	r.store.Must(store.Classes, key, d.Done())
	return frame, ciphertext
}

// classesOf returns the record of a resource's secrets, or nil if they were never compared.
func (r *Reader) classesOf(ref uint64) []byte {
	if r.meta.Family == 0 {
		return nil
	}
	return r.store.Get(store.Secrets, codec.SerialKey(ref))
}

// withClasses gives a resource's secrets their classes, if those are known.
func (r *Reader) withClasses(ref uint64, secrets []state.Secret) []state.Secret {
	if len(secrets) == 0 {
		return nil
	}
	if record := r.classesOf(ref); record != nil {
		d := codec.NewDecoder(record)
		family := uint32(d.Uint())
		for i := range secrets {
			if class := uint32(d.Uint()); class != 0 {
				secrets[i].Class = state.SecretClass{Family: family, Number: class}
			}
		}
		r.store.Must(store.Secrets, codec.SerialKey(ref), d.Done())
	}
	return secrets
}

// VerifySecrets requires what was found of some entries' secrets to be whole: each of their resources
// has its classes, each class exists, and no class is missing from a family.
func (r *Reader) VerifySecrets(entries []Entry) {
	for key, record := range r.store.From(store.Classes, nil) {
		frame, _ := r.memberIn(key, record)
		r.Part(frame)
		if family, class := codec.KeyNumber(key, 1), codec.KeyNumber(key, 0); class > 1 {
			r.store.Require(store.Classes, codec.NumberKey(family, class-1))
		}
	}
	verified := map[uint64]bool{}
	for _, e := range entries {
		if e.Gap != "" || !e.Classified && r.meta.Family == 0 {
			continue
		}
		for _, ref := range r.references(e) {
			if verified[ref] {
				continue
			}
			secrets := r.withClasses(ref, r.ciphertextsOf(ref))
			if verified[ref] = e.Classified; e.Classified && len(secrets) > 0 {
				r.store.Require(store.Secrets, codec.SerialKey(ref))
			}
			for _, secret := range secrets {
				if class := secret.Class; class.Family != 0 {
					r.store.Require(store.Classes, codec.NumberKey(int(class.Family), int(class.Number)))
				}
			}
		}
	}
}
