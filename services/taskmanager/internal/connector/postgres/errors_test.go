package postgres

import (
	"errors"
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestOnlyWhatWouldRepeatIsPermanent(t *testing.T) {
	for code, permanent := range map[string]bool{
		"22003": true, "23505": true, "23514": true, "42501": true, "42P01": true, "P0001": true,
		"08006": false, "25006": false, "25P03": false, "40001": false, "40P01": false, "53100": false, "53300": false, "55P03": false, "57P01": false,
	} {
		if err := new(server).explain(&pgconn.PgError{Code: code}, "write", "mend it"); connector.IsPermanent(err) != permanent {
			t.Errorf("%v: want permanent to be %t", err, permanent)
		}
	}
}

func TestAFailedConnectionIsJudgedByAllItsAttempts(t *testing.T) {
	noTLS, away := errors.New("server refused TLS connection"), &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	for name, c := range map[string]struct {
		attempts []error
		outage   bool
	}{
		"no TLS":                     {[]error{noTLS}, false},
		"a TLS alert":                {[]error{&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}}, false},
		"starting":                   {[]error{noTLS, &pgconn.PgError{Code: "57P03"}}, true},
		"full":                       {[]error{noTLS, &pgconn.PgError{Code: "53300"}}, true},
		"hung up":                    {[]error{io.ErrUnexpectedEOF}, true},
		"a standby":                  {[]error{noTLS, pgconn.ErrReadOnlyConnection}, true},
		"one away, one shut":         {[]error{away, &pgconn.PgError{Code: invalidAuthorization}}, true},
		"one away, a wrong password": {[]error{away, &pgconn.PgError{Code: invalidPassword}}, false},
		"a pooler's wrong password":  {[]error{&pgconn.PgError{Code: protocolViolation, Message: "SASL authentication failed"}}, false},
	} {
		if got := isOutage(decisive(c.attempts)); got != c.outage {
			t.Errorf("%s: outage is %t", name, got)
		}
	}
}
