package safe

import (
	"strings"
	"testing"
)

func TestStatements(t *testing.T) {
	const read, write = `{"Effect":"Allow","Action":"s3:Get","Resource":"a"}`, `{"Effect":"Allow","Action":"s3:Put","Resource":"b"}`
	for name, c := range map[string]struct{ before, after, want string }{
		"order and lists of one": {read + "," + write, write + `,{"Sid":"","Resource":["a"],"Action":["s3:Get"],"Effect":"Allow"}`, ""},
		"moved and widened": {
			read + "," + write, write + `,{"Effect":"Allow","Action":["s3:Get","s3:*"],"Resource":"a"}`,
			`Statement[1] now allows every action of a service (s3:*) +Action "s3:*"`,
		},
		"another in its place": {
			read, write, `Statement[0] was added and allows s3:Put on b +Effect "Allow" +Action "s3:Put" +Resource "b"` +
				` Statement[0] was removed -Effect "Allow" -Action "s3:Get" -Resource "a"`,
		},
		"a denial": {
			`{"Sid":"tls","Effect":"Deny","Action":"*","Condition":{"Bool":{"aws:SecureTransport":"false"}}}`, `{"Sid":"tls","Effect":"Deny","Action":"*"}`,
			`statement "tls" changed -Condition Bool aws:SecureTransport "false"`,
		},
	} {
		policy := func(statements string) Value { return Mask{}.Value(`{"Statement":[`+statements+`]}`, false) }
		var got []string
		for _, s := range (Change{Old: policy(c.before), New: policy(c.after)}).Statements() {
			got = append(got, s.Name, s.Sentence)
			for _, l := range s.Lines {
				if l.Sign != "" {
					got = append(got, l.Sign+l.Key, l.Value)
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s", name, strings.Join(got, " "))
		}
	}
}
