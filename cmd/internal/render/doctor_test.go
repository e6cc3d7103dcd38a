package render

import "testing"

func TestALongNameGivesWayToWhatHappened(t *testing.T) {
	const title = "Rule payments-platform-eu-west-1-production-ingress-17 now allows port 22"
	for room, want := range map[int]string{
		80: title,
		60: "Rule payments-platform…uction-ingress-17 now allows port 22",
		40: "Rule payments-p…ingress-17 now allows p…",
	} {
		if got := cutTitle(title, room); got != want {
			t.Errorf("in %d columns: %q, want %q", room, got, want)
		}
	}
}
