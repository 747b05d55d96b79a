package cli

import (
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
)

func TestVersionComesFromTheBuild(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	own := debug.Module{Path: "example.com/own", Version: "v9.9.9"}
	for want, got := range map[string]build{
		"neap devel (protocol":  buildOf(&debug.BuildInfo{}, ""),
		"neap v1.2.3 (protocol": buildOf(&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "v1.2.3"}}, ""),
		"neap v2 (protocol":     buildOf(&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "v1.2.3"}}, "v2"),
		"neap devel (commit 0123456789ab with changes, protocol": buildOf(
			&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "(devel)"}, Settings: checkout}, ""),
		"neap v1.0.0 (protocol": buildOf(&debug.BuildInfo{Main: own, Settings: checkout, Deps: []*debug.Module{{Path: modulePath, Version: "v1.0.0"}}}, ""),
	} {
		if !strings.HasPrefix(got.String(), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	command := invoke(t, "", "version")
	command.succeeds(t, fmt.Sprintf("protocol %d,", protocol.Version))
	if flag := invoke(t, "", "--version"); flag != command {
		t.Errorf("--version gives %+v, and the command %+v", flag, command)
	}
	if got := decodeOutput[build](t, invoke(t, "", "version", "--json")); got != thisBuild() {
		t.Errorf("--json printed %+v", got)
	}
}
