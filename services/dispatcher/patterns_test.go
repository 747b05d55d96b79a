package dispatcher_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
)

func reading(t *testing.T, number int, path string) protocol.Submit {
	return submission(t, number, jobspec.Options{Params: map[string]string{"in": path}})
}

func TestAPatternCannotLeaveTheAllowedFolders(t *testing.T) {
	c := newCluster(t, nil)
	allowed := c.options.AllowedPaths[0]
	must(t, os.Mkdir(filepath.Join(allowed, "real[1]"), 0o755))
	for _, name := range []string{"link", "odd[1]", "real[1]/link"} {
		must(t, os.Symlink(t.TempDir(), filepath.Join(allowed, name)))
	}
	const outside, goesUp = "--allow-path", "may not go up"
	number := 0
	for path, refusal := range map[string]string{
		"*.csv": "", "a/**/b?.csv": "", "{a,b/{c,d}}/[0-9]*": "", "a/../b/*": "", allowed + "/*.csv": "", "a..b{c,d}": "",
		"../*": outside, "/*": outside, allowed + "*/a": outside, allowed + "{,-sibling}/a": outside, "/{a," + allowed[1:] + "}/a": outside,
		"link/*": outside, "{a,link}/*": outside, "li{x,n{y,k}}": outside, `{l\ink,a}/*`: outside, "odd[1]/a": outside, `odd\[1\]/*`: outside, "real[1]/{a,link}/*": outside,
		"*/../../a": outside, "{..,a}/b": goesUp, "{b,a/..}/{..,}/c": goesUp, ".{.,a}/b": goesUp, `{a,}/\.\./a`: goesUp, "{a,{b,.}.}/c": goesUp,
		strings.Repeat("{a,b}", 40): "too many paths",
	} {
		number++
		got := c.ask(reading(t, number, path))()
		if (got.Outcome == protocol.Accepted) != (refusal == "") || !strings.Contains(got.Reason, refusal) {
			t.Errorf("%s got %+v, want %q", path, got, refusal)
		}
	}
}

func TestTheBaseFoldersNameIsNoPattern(t *testing.T) {
	c := newCluster(t, nil)
	base := filepath.Join(t.TempDir(), "{a,..}[1]*")
	c.options.AllowedPaths = []string{base}
	c.failOver()
	for i, path := range []string{"in.csv", "*.csv", "{in,other}.csv"} {
		for j, written := range []string{path, "./sub/../" + path, base + "/" + path} {
			submit := reading(t, 3*i+j, written)
			c.wantAnswer(submit, protocol.Accepted, "")
			spec, err := jobspec.Unmarshal(c.stored(runOf(submit)).Graph)
			must(t, err)
			if stored := spec.Vertices[0].Source.File.Path; stored != base+"/"+path {
				t.Errorf("%s is stored as %s", written, stored)
			}
		}
	}
	c.wantAnswer(reading(t, 9, "../a1/in.csv"), protocol.Invalid, "--allow-path")
}

func TestAnUpgradeMayKeepAPatternOfTheOperators(t *testing.T) {
	c := newCluster(t, nil)
	c.options.OwnJob = &dispatcher.OwnJob{Submit: reading(t, 1, "/data/*.csv")}
	c.failOver()
	upgrade := operate(runOf(c.options.OwnJob.Submit), protocol.UpgradeJob)
	upgrade.Operation.Graph = reading(t, 1, "/data/*").Graph
	c.wantAnswer(upgrade, protocol.Invalid, "--allow-path")
	upgrade.Operation.Graph = c.options.OwnJob.Submit.Graph
	c.wantAnswer(upgrade, protocol.Accepted, "")
}
