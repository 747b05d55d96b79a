package jobspec

import "slices"

// ConfigKeys lists the current names of the config keys, in order.
func ConfigKeys() []string { return slices.Clone(configKeys) }
