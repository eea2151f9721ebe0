package site

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"

	"github.com/nats-io/nkeys"
)

// credential is a key pair. The server knows its public half.
type credential struct {
	nkeys.KeyPair
	public string
}

func readCredential(path string) (credential, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return credential{}, fmt.Errorf("reading the credential: %w", err)
	}
	pair, err := nkeys.ParseDecoratedUserNKey(content)
	if err != nil {
		return credential{}, fmt.Errorf("%s is not a credential; copy the file of that name from a manager's store (%w)", path, err)
	}
	public, err := pair.PublicKey()
	return credential{pair, public}, err
}

func (f Folder) createCredential() error {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return err
	}
	seed, seedErr := pair.Seed()
	public, err := pair.PublicKey()
	if err = cmp.Or(seedErr, err); err != nil {
		return err
	}
	return f.Write(credentialFile, fmt.Appendf(nil, "# Keep this file secret. Its public key is %s\n%s\n", public, seed))
}

// routePassword is for the servers of a cluster, which share the credential. Routes know only passwords.
func (c credential) routePassword() (string, error) {
	seed, err := c.Seed()
	sum := sha256.Sum256(append([]byte("route "), seed...))
	return hex.EncodeToString(sum[:]), err
}
