package function_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/function"
)

func explode() error { panic("a bug") }

func TestAPanicPassesTheShieldWithItsStack(t *testing.T) {
	defer func() {
		cause := recover()
		if logged := slog.AnyValue(cause).Resolve().String(); fmt.Sprint(cause) != "a bug" || !strings.Contains(logged, "explode") {
			t.Errorf("got %v, logged as %s", cause, logged)
		}
	}()
	t.Errorf("it returned %v", function.Shield(explode))
}
