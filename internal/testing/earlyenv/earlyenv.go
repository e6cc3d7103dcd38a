// Package earlyenv shows a test the environment as it was while packages were still starting.
//
// Go initialises the ready package whose path sorts first. This one imports only os, so it runs
// just after any other such package of this module, and before nearly everything else.
package earlyenv

import "os"

// Environ is what os.Environ returned then.
var Environ = os.Environ()
