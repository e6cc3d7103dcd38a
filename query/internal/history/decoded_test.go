package history

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/state"
)

// randomText has so few choices that its parts often repeat.
func randomText(random *rand.Rand, depth int) string {
	leaves := []string{
		`"a text that is long enough"`, `"with \"quotes\" and a \\ in it"`, `12345678901234567`, `null`, `[]`, `{}`,
		fmt.Sprintf(`{%q:%q,"ciphertext":%c0}`, sig.Key, sig.Secret, state.SecretHole),
		fmt.Sprintf(`{%q:%q,"hash":"abc"}`, sig.Key, sig.AssetSig),
	}
	if depth == 0 || random.IntN(3) == 0 {
		return leaves[random.IntN(len(leaves))]
	}
	members := []string{randomText(random, depth-1), randomText(random, depth-1)}
	if random.IntN(2) == 0 {
		return "[" + strings.Join(members, ",") + "]"
	}
	return fmt.Sprintf(`{"a":%s,"%c":%s}`, members[0], 'a'+random.IntN(2), members[1])
}

func TestSharedValuesAreThoseOfTheirOwnRecord(t *testing.T) {
	random, d := rand.New(rand.NewPCG(1, 2)), new(decoder)
	for i := range 2000 {
		text, secrets := []byte(randomText(random, 3)), []state.Secret{{Ciphertext: fmt.Sprint("v1:", i)}}
		if got, want := d.property(text, secrets), state.Decode(text, secrets); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %v, want %v", text, got, want)
		}
	}
}
