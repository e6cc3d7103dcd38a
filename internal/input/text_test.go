package input

import "testing"

func TestText(t *testing.T) {
	for data, want := range map[string]string{
		"":                           "",
		"{é}":                        "{é}",
		"é":                          "é",
		"\xef\xbb\xbf{é}":            "{é}",
		"\xff\xfe{\x00\xe9\x00}\x00": "{é}",
		"\xfe\xff\x00{\x00\xe9\x00}": "{é}",
		"\xff\xfe{\x00\xe9":          "{\uFFFD",
		"{\x00}\x00":                 "{\x00}\x00",
	} {
		if got := Text([]byte(data)); string(got) != want {
			t.Errorf("%q gave %q, want %q", data, got, want)
		}
	}
}
