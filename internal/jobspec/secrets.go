package jobspec

import (
	"regexp"
	"strings"
)

const secretPrefix = "secret:"

var (
	secretName      = regexp.MustCompile(`^[A-Za-z0-9_]+$`)
	secretReference = regexp.MustCompile(`\$\{secret:[A-Za-z0-9_]+\}`)
)

// Confidential is the text of a field that may refer to secrets as ${secret:NAME}. Only the references are stored.
type Confidential string

// HasSecrets reports whether the text refers to any.
func (c Confidential) HasSecrets() bool { return secretReference.MatchString(string(c)) }

// Reveal replaces each reference with the secret of that name.
func (c Confidential) Reveal(secret func(name string) string) string {
	return secretReference.ReplaceAllStringFunc(string(c), func(reference string) string {
		return secret(strings.TrimSuffix(strings.TrimPrefix(reference, "${"+secretPrefix), "}"))
	})
}

// confidential reads a field that takes secrets. A parameter may have brought the reference.
func (v value) confidential() Confidential {
	if v.present() {
		v.node.straySecret = false
	}
	text := decode(v, parseText)
	if strings.Contains(secretReference.ReplaceAllString(text, ""), "${"+secretPrefix) {
		v.fail(secretNameRule)
	}
	return Confidential(text)
}

const secretNameRule = `a secret is written ${secret:NAME}, with letters, digits and "_" in its name`

const noSecretsHere = "this field takes no secrets, since it is stored and shown; they are for the addresses, logins and certificates of jetstream, kafka and postgres"
