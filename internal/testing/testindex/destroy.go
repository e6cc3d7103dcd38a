package testindex

import (
	"bytes"
	"errors"
	"os"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"
)

// Destroy damages, beyond mending, the records of a bucket whose key or payload holds a text, and
// every earlier copy of them that is the same. It fails if there is none.
func Destroy(path, bucket, text string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	found := false
	err = db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(bucket)).ForEach(func(key, value []byte) error {
			payload, _ := zstd.DecodeTo(nil, value[1:]) // ends with an error at the checksum, or at once if it is plain
			record := append(bytes.Clone(key), value...)
			if bytes.Contains(append(payload, record...), []byte(text)) {
				spoiled := bytes.Clone(record)
				spoiled[len(record)-1] ^= 0xff
				data, found = bytes.ReplaceAll(data, record, spoiled), true
			}
			return nil
		})
	})
	if !found {
		err = errors.Join(err, errors.New("no record of "+bucket+" holds "+text))
	}
	return errors.Join(err, db.Close(), os.WriteFile(path, data, 0o600))
}
