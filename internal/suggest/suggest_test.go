package suggest

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	candidates := []string{"shop/staging", "shop/prod", "blog/prod", "shop/dev", "shop/prod"}
	if got, want := Nearest("PRDO", candidates, 2), []string{"blog/prod", "shop/prod"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Nearest("dev", nil, 2); len(got) != 0 {
		t.Errorf("got %q from nothing", got)
	}
}
