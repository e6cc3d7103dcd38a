package state

import "testing"

func TestFlagsAndVariables(t *testing.T) {
	const variable = "pulumi.env.PULUMI_OPTION_"
	type env = map[string]string
	for name, test := range map[string]struct {
		kind      string
		env       env
		reach     Reach
		refreshes bool
	}{
		"no flags":                       {KindUpdate, env{"pulumi.version": "v3.277.0"}, ReachFull, false},
		"flags not recorded":             {KindUpdate, env{"sst.command": "deploy"}, ReachUnknown, false},
		"a target by flag":               {KindUpdate, env{"pulumi.flag.target": "set"}, ReachTargeted, false},
		"a target by variable":           {KindUpdate, env{variable + "TARGET_REPLACE": "set"}, ReachTargeted, false},
		"a refresh by variable":          {KindUpdate, env{variable + "REFRESH": "set"}, ReachUnknown, true},
		"a switch that is on":            {KindDestroy, env{variable + "EXCLUDE_PROTECTED": "true"}, ReachTargeted, false},
		"a switch that is off":           {KindDestroy, env{variable + "EXCLUDE_PROTECTED": "false"}, ReachUnknown, false},
		"a variable of another command":  {KindUpdate, env{variable + "EXCLUDE_PROTECTED": "true"}, ReachUnknown, false},
		"a flag that overrides the same": {KindDestroy, env{variable + "EXCLUDE_PROTECTED": "true", "pulumi.flag.exclude-protected": "false"}, ReachUnknown, false},
	} {
		if u := (Update{Kind: test.kind, Environment: test.env}); u.Reach() != test.reach || u.Refreshes() != test.refreshes {
			t.Errorf("%s: reach %d, refreshes %v", name, u.Reach(), u.Refreshes())
		}
	}
}
