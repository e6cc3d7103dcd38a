// Package codectest checks the encodings of records.
package codectest

import (
	"reflect"
	"testing"

	"github.com/stackhist/hist/internal/index/internal/codec"
)

// RoundTrip requires that whatever decodes is encoded to something that decodes the same.
func RoundTrip[T any](t *testing.T, record []byte, decode func(key, record []byte) (T, error), encode func(T) []byte) {
	key := codec.NumberKey(3, 4)
	value, err := decode(key, record)
	if err != nil {
		return
	}
	if again, err := decode(key, encode(value)); err != nil || !reflect.DeepEqual(again, value) {
		t.Fatalf("%+v became %+v: %v", value, again, err)
	}
}
