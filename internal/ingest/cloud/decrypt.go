package cloud

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// batchSize is the most ciphertexts that the Pulumi CLI sends at once.
const batchSize = 1000

// Decrypt has the backend decrypt values with a stack's key. A value that it refuses is nil in the result.
func (s *Source) Decrypt(ctx context.Context, stack state.StackName, ciphertexts []string) ([][]byte, error) {
	// Anything but base64 would spoil its whole batch, and is not this service's ciphertext.
	distinct := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ciphertexts))), func(text string) bool {
		_, err := base64.StdEncoding.DecodeString(text)
		return err != nil || text == ""
	})
	d := decryption{source: s, path: stackPath(stack), plaintexts: map[string][]byte{}}
	for batch := range slices.Chunk(distinct, batchSize) {
		if err := d.batch(ctx, batch); err != nil {
			return nil, err
		}
	}
	plaintexts := make([][]byte, len(ciphertexts))
	for i, ciphertext := range ciphertexts {
		plaintexts[i] = d.plaintexts[ciphertext]
	}
	return plaintexts, nil
}

type decryption struct {
	source     *Source
	path       string
	plaintexts map[string][]byte
}

func (d *decryption) batch(ctx context.Context, ciphertexts []string) error {
	if d.source.lacksBatches.Load() {
		return d.singly(ctx, ciphertexts)
	}
	payload, _ := json.Marshal(map[string][]string{"ciphertexts": ciphertexts}) // strings always encode
	var answer struct{ Plaintexts map[string][]byte }
	err := d.source.call(ctx, d.path+"/batch-decrypt", payload, &answer)
	switch {
	case hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed):
		// Either the server is an old one or the stack is unknown; single requests tell which.
		if err = d.singly(ctx, ciphertexts); err == nil {
			d.source.lacksBatches.Store(true)
		}
		return err
	case isRefusedValue(err):
		// One bad value fails its whole batch, so halve the batch until it stands alone.
		half := len(ciphertexts) / 2
		if half == 0 {
			return nil
		}
		if err := d.batch(ctx, ciphertexts[:half]); err != nil {
			return err
		}
		return d.batch(ctx, ciphertexts[half:])
	}
	for _, ciphertext := range ciphertexts {
		d.plaintexts[ciphertext] = answer.Plaintexts[ciphertext]
	}
	return err
}

func (d *decryption) singly(ctx context.Context, ciphertexts []string) error {
	answers := make([]struct{ Plaintext []byte }, len(ciphertexts))
	positions := make([]int, len(ciphertexts))
	for i := range positions {
		positions[i] = i
	}
	err := forEach(ctx, positions, func(ctx context.Context, i int) error {
		payload, _ := json.Marshal(map[string]string{"ciphertext": ciphertexts[i]}) // strings always encode
		if err := d.source.call(ctx, d.path+"/decrypt", payload, &answers[i]); !isRefusedValue(err) {
			return err
		}
		return nil
	})
	for i, ciphertext := range ciphertexts {
		d.plaintexts[ciphertext] = answers[i].Plaintext
	}
	return err
}

func isRefusedValue(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge)
}
