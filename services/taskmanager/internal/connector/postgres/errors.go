package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Postgres's error codes.
const (
	protocolViolation     = "08P01"
	invalidAuthorization  = "28000"
	invalidPassword       = "28P01"
	unknownDatabase       = "3D000"
	insufficientPrivilege = "42501"
	undefinedTable        = "42P01"
	lockNotAvailable      = "55P03"
)

// passingCodes start the codes of a lost connection (08), a server that is read-only or has ended the transaction (25), a deadlock
// or a serialization failure (40), a lack of disk, memory or connections (53), a lock (55), a shutdown (57), and an I/O error (58).
var passingCodes = []string{"08", "25", "40", "53", "55006", lockNotAvailable, "57", "58"}

// outages are the errors without a code after which a connection may yet succeed.
var outages = []error{
	io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded, context.Canceled,
	pgconn.ErrConnClosed, pgconn.ErrReadOnlyConnection, pgconn.ErrStandbyConnection,
}

// codeOf returns "" for an error that is not the server's.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

func isPassing(code string) bool {
	return slices.ContainsFunc(passingCodes, func(start string) bool { return strings.HasPrefix(code, start) })
}

// explain adds the place and a remedy to the error of some action, and marks it if it is permanent.
// The remedy that it takes is for a statement that the server will always refuse. It passes nil on.
func (s *server) explain(err error, action, remedy string) error {
	if err == nil || connector.IsPermanent(err) {
		return err
	}
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return s.explainConnecting(failed)
	}
	failure := func(remedy string) error {
		return fmt.Errorf("cannot %s in %s: %s; %s", action, s.name, describe(err), remedy)
	}
	switch code := codeOf(err); {
	case code == "":
		return failure("check that the server is running and can be reached")
	case code == lockNotAvailable:
		return failure("another transaction holds a lock, and pg_stat_activity shows which")
	case isPassing(code):
		return failure("if this lasts, see the server's log")
	}
	return connector.Permanent(failure(remedy))
}

func (s *server) explainConnecting(failed *pgconn.ConnectError) error {
	cause := decisive(attemptsOf(failed))
	var remedy string
	switch code := codeOf(cause); {
	case isOutage(cause):
		return fmt.Errorf("cannot connect to %s: %s; check that the server is running, takes writes, and is the one that url names", s.name, describe(cause))
	case code == unknownDatabase:
		remedy = "create the database, or correct url"
	case code == invalidPassword || code == protocolViolation:
		remedy = "check the user and the password"
	case code == invalidAuthorization || code == insufficientPrivilege:
		remedy = "check the user, its CONNECT privilege, and whether the server's pg_hba.conf asks for tls or a certificate"
	case code == "":
		remedy = "check that the field tls and url's sslmode and other parameters suit the server and its certificate"
	default:
		remedy = "check url's parameters"
	}
	err := fmt.Errorf("cannot log in to %s: %s; %s", s.name, describe(cause), remedy)
	if s.admitted.Load() {
		return err
	}
	return connector.Permanent(err)
}

// attemptsOf returns an error for each address and kind of encryption that was tried.
func attemptsOf(failed *pgconn.ConnectError) []error {
	if joined, ok := errors.AsType[joinedError](failed); ok {
		return joined.Unwrap()
	}
	return []error{failed.Unwrap()}
}

type joinedError interface {
	error
	Unwrap() []error
}

// decisive picks a wrong password, or else the attempt that may go better next time, or else the server's own refusal.
func decisive(attempts []error) error {
	for _, matters := range []func(error) bool{
		func(err error) bool { return codeOf(err) == invalidPassword },
		isOutage,
		func(err error) bool { return codeOf(err) != "" },
	} {
		if i := slices.IndexFunc(attempts, matters); i >= 0 {
			return attempts[i]
		}
	}
	return attempts[len(attempts)-1]
}

// isOutage judges one attempt to connect.
func isOutage(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const notAcceptingConnections = "55000"
		// PgBouncer has one code for a wrong password and for a server that is away.
		return (isPassing(refusal.Code) || refusal.Code == notAcceptingConnections) && !strings.Contains(refusal.Message, "authentication failed")
	}
	if socket, ok := errors.AsType[*net.OpError](err); ok { // A TLS alert has this type too.
		return slices.Contains([]string{"dial", "read", "write"}, socket.Op)
	}
	_, lookUp := errors.AsType[*net.DNSError](err)
	return lookUp || pgconn.Timeout(err) || slices.ContainsFunc(outages, func(outage error) bool { return errors.Is(err, outage) })
}

// describe keeps the server's detail, which names the row at fault.
func describe(err error) string {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err.Error()
	case refusal.Detail == "":
		return fmt.Sprintf("%.300s (SQLSTATE %s)", refusal.Message, refusal.Code)
	}
	return fmt.Sprintf("%.300s (SQLSTATE %s: %.300s)", refusal.Message, refusal.Code, strings.Join(strings.Fields(refusal.Detail), " "))
}
