package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nkeys"
)

// DefaultSeedFile is the same for each run, so that taskmanagers can rejoin a cluster that has restarted.
func DefaultSeedFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "neap", "nats.nk"), err
}

// Member is whom an embedded NATS admits: whoever holds the NKey seed in a file. The seed signs
// a challenge, so it never crosses the network.
type Member struct {
	SeedFile  string
	publicKey string
}

// LoadMember makes the file, for this user's eyes alone, if it is absent.
func LoadMember(seedFile string) (Member, error) {
	contents, err := os.ReadFile(seedFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createSeed(seedFile); err == nil {
			contents, err = os.ReadFile(seedFile)
		}
	}
	if err != nil {
		return Member{}, err
	}
	pair, err := nkeys.ParseDecoratedUserNKey(contents)
	if err != nil || bytes.Contains(contents, []byte("NATS USER JWT")) {
		return Member{}, fmt.Errorf("%s holds something other than a user's NKey seed", seedFile)
	}
	publicKey, err := pair.PublicKey()
	return Member{SeedFile: seedFile, publicKey: publicKey}, err
}

func createSeed(path string) error {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return err
	}
	seed, err := pair.Seed()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(seed, '\n'))
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
