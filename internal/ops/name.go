package ops

import (
	"os"
	"regexp"

	"github.com/neap-stream/neap/internal/protocol"
)

var plainPrefix = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,39}`)

// ProcessName returns a new name for a running service: its host's, for people, and a random
// part, so that no restart reuses it. It is safe in a NATS subject and in a file name.
func ProcessName() string {
	host, _ := os.Hostname() // Without one, the random part will do.
	if prefix := plainPrefix.FindString(host); prefix != "" {
		return prefix + "-" + protocol.RandomHex(4)
	}
	return protocol.RandomHex(4)
}
