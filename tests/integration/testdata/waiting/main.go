// Command waiting is a user's binary whose function waits for each row, as a call to another system would.
package main

import (
	"time"

	"github.com/neap-stream/neap/pkg/neap"
	"github.com/neap-stream/neap/pkg/sdk"
)

type number struct{ N int64 }

func main() {
	neap.Main(sdk.NewProcess("wait", func(s *sdk.Setup) (sdk.Process[number, number], error) {
		var options struct{ Millis int64 }
		err := s.Options(&options)
		// What one sleep overruns is taken off the next, so that the true rate is the same on any machine.
		var owed time.Duration
		return sdk.Process[number, number]{OnRow: func(c *sdk.Context[number], row number) error {
			began := time.Now()
			owed += time.Duration(options.Millis) * time.Millisecond
			time.Sleep(owed)
			owed -= time.Since(began)
			c.Emit(row)
			return nil
		}}, err
	}))
}
