package confine_test

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/internal/confine"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func read(within confine.Folders, path string) (string, error) {
	file, err := within.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

// tree gives the size of everything below a folder.
func tree(t *testing.T, folder string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			sizes[path] = info.Size()
		}
		return err
	}))
	return sizes
}

// accesses each take a folder that holds the file "old" and the folder "full".
var accesses = map[string]func(within confine.Folders, folder string) error{
	"Stat":    func(w confine.Folders, folder string) error { _, err := w.Stat(folder + "/old"); return err },
	"Lstat":   func(w confine.Folders, folder string) error { _, err := w.Lstat(folder + "/old"); return err },
	"Open":    func(w confine.Folders, folder string) error { _, err := read(w, folder+"/old"); return err },
	"ReadDir": func(w confine.Folders, folder string) error { _, err := w.ReadDir(folder); return err },
	"CreateNew": func(w confine.Folders, folder string) error {
		file, err := w.CreateNew(folder+"/new", 0o666)
		if err != nil {
			return err
		}
		return file.Close()
	},
	"Rename":    func(w confine.Folders, folder string) error { return w.Rename(folder, "old", "new") },
	"Remove":    func(w confine.Folders, folder string) error { return w.Remove(folder + "/old") },
	"RemoveAll": func(w confine.Folders, folder string) error { return w.RemoveAll(folder + "/full") },
	"MkdirAll":  func(w confine.Folders, folder string) error { return w.MkdirAll(folder + "/new/deeper") },
	"SyncDir":   confine.Folders.SyncDir,
}

func TestEveryAccessFollowsLinksOnlyWithinTheFolders(t *testing.T) {
	for way, inside := range map[string]bool{
		"first/real": true, "first/relative": true, "first/absolute": true, "first/to-second": true, "first/out-and-back": true,
		"first/long": true, "linked/real": true, "second/real": true,
		"outside/real": false, "first/../outside/real": false, "first-sibling/real": false,
		"first/up": false, "first/away": false, "first/two-steps": false, "first/parent/outside/real": false,
	} {
		for name, access := range accesses {
			base := t.TempDir()
			for _, folder := range []string{"first", "second", "outside", "first-sibling"} {
				put(t, filepath.Join(base, folder, "real/old"), "text")
				put(t, filepath.Join(base, folder, "real/full/file"), "text")
			}
			for link, target := range map[string]string{
				"linked": "second", "first/relative": "real", "first/absolute": base + "/first/real", "first/to-second": "../second/real",
				"first/out-and-back": "../outside/../first/real", "first/here": ".", "first/long": strings.Repeat("here/", 12) + "real",
				"first/up": "../outside/real", "first/away": base + "/outside/real", "first/two-steps": "away", "first/parent": "..",
			} {
				must(t, os.Symlink(target, filepath.Join(base, link)))
			}
			before := tree(t, base)
			err := access(confine.Folders{base + "/first", base + "/linked"}, base+"/"+way)
			changes := !maps.Equal(before, tree(t, base))
			switch writes := slices.Contains([]string{"CreateNew", "Rename", "Remove", "RemoveAll", "MkdirAll"}, name); {
			case inside && (err != nil || changes != writes):
				t.Errorf("%s by %s: got %v, and a change is %t", name, way, err, changes)
			case !inside && (!errors.Is(err, confine.ErrOutside) || changes):
				t.Errorf("%s by %s: got %v, and a change is %t; want a refusal and none", name, way, err, changes)
			}
		}
	}
}

func TestALinkThatLeadsOutCanBeSeenAndRemovedButNotUsed(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	within, link, dangling := confine.Folders{allowed}, allowed+"/link", allowed+"/dangling"
	put(t, outside+"/file", "text")
	must(t, errors.Join(os.Symlink(outside+"/file", link), os.Symlink(outside+"/missing", dangling)))
	for _, path := range []string{link, dangling} {
		_, err := read(within, path)
		if !errors.Is(err, confine.ErrOutside) || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), "--allow-path") ||
			strings.Contains(err.Error(), outside) {
			t.Errorf("reading %s: got %v, want its path and a remedy, and not its target", path, err)
		}
		if _, err := within.CreateNew(path, 0o666); !errors.Is(err, fs.ErrExist) {
			t.Errorf("creating %s: got %v", path, err)
		}
		if info, err := within.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSymlink {
			t.Errorf("%s is %v (%v)", path, info, err)
		}
		must(t, within.RemoveAll(path))
	}
	if left := tree(t, outside); len(left) != 2 || left[outside+"/file"] != 4 {
		t.Errorf("the other folder has %v", left)
	}
}

func TestAFolderMayBeMissingOrAFile(t *testing.T) {
	base := t.TempDir()
	within := confine.Folders{base + "/not/yet", base + "/file"}
	put(t, base+"/file", "text")
	put(t, base+"/other", "text")
	if _, err := within.Stat(base + "/not/yet/a"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), base+"/not/yet/a") {
		t.Errorf("got %v, want that the whole path is missing", err)
	}
	must(t, within.RemoveAll(base+"/not/yet/a"))
	must(t, within.MkdirAll(base+"/not/yet/a/b"))
	if content, err := read(within, base+"/file"); content != "text" {
		t.Errorf("got %q (%v)", content, err)
	}
	if _, err := within.ReadDir(base); !errors.Is(err, confine.ErrOutside) {
		t.Errorf("listing the folder above: got %v", err)
	}
	if err := within.MkdirAll(base + "/file/a"); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("making a folder in a file: got %v", err)
	}
}

func TestALoopOfLinksIsAnError(t *testing.T) {
	allowed := t.TempDir()
	must(t, os.Symlink("loop", allowed+"/loop"))
	if _, err := read(confine.Folders{allowed}, allowed+"/loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v", err)
	}
}

func TestALinkThatKeepsChangingNeverLeadsOut(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	put(t, allowed+"/real/file", "inside")
	put(t, outside+"/file", "outside")
	must(t, errors.Join(os.Symlink(allowed+"/real", allowed+"/link"), os.Symlink(outside, allowed+"/away")))
	done := make(chan struct{})
	var swapping sync.WaitGroup
	defer swapping.Wait()
	defer close(done)
	swapping.Go(func() {
		for {
			for _, move := range [][2]string{{"real", "aside"}, {"away", "real"}, {"real", "away"}, {"aside", "real"}} {
				if err := os.Rename(filepath.Join(allowed, move[0]), filepath.Join(allowed, move[1])); err != nil {
					t.Error(err)
				}
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	for range 3000 {
		if content, _ := read(confine.Folders{allowed}, allowed+"/link/file"); content == "outside" {
			t.Fatal("the file outside was read")
		}
	}
}
